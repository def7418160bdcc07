import shutil

import pytest

from tools.fitting.held_out_scores import ROOT, code_stamp


@pytest.mark.parametrize("edited", ["streamasym/identity/matchers/hmm.py", "tools/fitting/hmm.py"])
def test_kept_scores_lapse_with_an_edit_to_a_matcher_or_its_fitting(edited, tmp_path):
    (copy := tmp_path / edited).parent.mkdir(parents=True)
    shutil.copy(ROOT / edited, copy)
    before = code_stamp("hmm", tmp_path)
    copy.write_bytes(copy.read_bytes() + b"EDITED = True")
    assert code_stamp("hmm", tmp_path) != before
