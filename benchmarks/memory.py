"""Peak memory along a Duizenden run ten times as long as the quick one."""

import tempfile

from common import heading, peak_megabytes
from kaartspel.train import load_config, train


def main() -> None:
    heading("memory")
    peaks = {}
    with tempfile.TemporaryDirectory() as folder:
        run = train(
            "duizenden",
            folder,
            overrides={"minutes": 10 * load_config("duizenden").minutes},
            on_status=lambda status: peaks.setdefault(int(10 * status.done), peak_megabytes()),
        )
    print(f"After each tenth of {run.steps:,} steps, in MB:", end=" ")
    print(*(f"{peak:.0f}" for tenth, peak in peaks.items() if tenth))


if __name__ == "__main__":
    main()
