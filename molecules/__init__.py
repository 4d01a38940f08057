"""From files of molecules to a trained model and predictions."""
