"""`verify`, with the second proofs if they are asked for."""

from collections.abc import Callable

from minmoves.checking.verify import Findings, verify
from minmoves.errors import UsageError
from minmoves.records import Progress
from minmoves.settings.commands import Verifying
from minmoves.settings.job import Running
from minmoves.storage.sources import Input


def verify_with_proofs(
    source: Input,
    options: Verifying,
    running: Running,
    on_failure: Callable[[str], None],
    progress: Progress,
) -> Findings:
    if not options.minimal:
        if options.sample is not None or options.certificates is not None:
            raise UsageError("--sample and --certificates are for --minimal")
        return verify(source, options, running, on_failure, progress)
    from minmoves.proving.minimality import Minimality  # plain `verify` must load no search

    return verify(
        source, options, running, on_failure, progress, Minimality(running, options).confirm
    )
