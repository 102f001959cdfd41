"""What a file's path says about it."""

import re

_TEST = re.compile(
    r"""(?i: (?:^|[/_.-]) (?:tests?|specs?|conftest|testdata|fixtures|regress|e2e) [/_.-] )
    | (?:^|/) __(?:tests?|snapshots|mocks|fixtures)__ / | \.snap $ | (?:^|/) t/.*\.t $
    | \w (?:Tests?|Spec) [./]""",
    re.VERBOSE,
)


def is_test(path: str) -> bool:
    """Fixtures and snapshots beside the tests count too."""
    return bool(_TEST.search(path))
