from .pipeline import CountAtoms as CountAtoms
from .pipeline import FormatMolecule as FormatMolecule
from .pipeline import SimpleFeatureExtraction as SimpleFeatureExtraction
from .scaling import FEATURE_SPEC as FEATURE_SPEC
from .scaling import LABELS as LABELS
from .scaling import normalize_inputs as normalize_inputs
from .source import ParseSDF as ParseSDF
from .validation import ValidateInputData as ValidateInputData
