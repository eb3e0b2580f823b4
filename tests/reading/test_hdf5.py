import h5py
import pytest

from unseen import InputError, read, read_cells


def linked(file, other):
    file["barcode_idx"] = h5py.ExternalLink(other, "/data")


def stored(file, other):
    file.create_dataset("barcode_idx", (4,), "u1", external=[(other, 0, 4)])


def virtual(file, other):
    layout = h5py.VirtualLayout((4,), "u1")
    layout[:] = h5py.VirtualSource(other, "data", (4,))
    file.create_virtual_dataset("barcode_idx", layout)


@pytest.mark.parametrize("reader", [read, read_cells])
@pytest.mark.parametrize("lead_out", [linked, stored, virtual])
def test_a_file_that_keeps_its_data_in_another_is_refused(lead_out, reader, tmp_path):
    with h5py.File(tmp_path / "other.h5", "w") as other:
        other["data"] = [1, 2, 3, 4]
    with h5py.File(tmp_path / "run.h5", "w") as file:
        lead_out(file, str(tmp_path / "other.h5"))
    with pytest.raises(InputError, match="keeps some of its data in other files"):
        reader(tmp_path / "run.h5")
