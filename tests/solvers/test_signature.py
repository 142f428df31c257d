import json

from signature import signature
from support import TESTS


def test_the_searches_visit_the_states_they_did():
    """After a deliberate change: python tests/signature.py > tests/signature.json"""
    assert signature() == json.loads((TESTS / "signature.json").read_text())
