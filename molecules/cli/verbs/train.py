"""Train a model on the preprocessed dataset, evaluate it and export it."""

import argparse

from molecules import workdir
from molecules.cli import arguments, messages


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--estimator",
        action="store_true",
        help="train a tf.estimator.DNNRegressor on the four counts, under TensorFlow 2.15",
    )
    parser.add_argument(
        "--batch-size",
        type=arguments.between(int, 1, 1_000_000),
        metavar="N",
        help="molecules at a time",
    )
    parser.add_argument(
        "--train-max-steps",
        type=arguments.between(int, 1, 10**9),
        metavar="N",
        help="stop by this step",
    )
    parser.add_argument(
        "--seed",
        type=arguments.between(int, 0, 2**31 - 1),
        default=0,
        metavar="N",
        help="(default: 0)",
    )


def run(args: argparse.Namespace) -> None:
    with messages.step("Training"):
        from molecules.trainer.fitting import Settings
        from molecules.trainer.training import train

        settings = Settings(args.batch_size, args.train_max_steps, args.seed)
        trained = train(args.work_dir, settings, args.estimator)
        messages.say_figures(trained.manifest.training["evaluation"])
        if trained.manifest.features.name == "counts" and not args.estimator:
            messages.say("Four counts can tell only so much: --features graph does far better.")
        messages.say(f"Model: {trained.export_dir}")
        messages.say(f"Report: {args.work_dir / workdir.REPORT}")
