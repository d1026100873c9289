"""Loads STEM.npz, STEM.safetensors and STEM.parquet with their own libraries, and checks that they hold the same."""

import sys

import numpy as np
import pyarrow.parquet as pq
from safetensors.numpy import load_file


def main(stem: str) -> None:
    arrays = dict(np.load(f"{stem}.npz", allow_pickle=False))
    tensors, table = load_file(f"{stem}.safetensors"), pq.read_table(f"{stem}.parquet")
    np.testing.assert_equal(sorted(tensors), sorted(arrays))
    np.testing.assert_equal(table.column_names, list(arrays))
    for name, array in arrays.items():
        tensor = tensors[name]
        if array.dtype.kind == "U":
            tensor = np.array([bytes(row).rstrip(b"\0").decode() for row in tensor])
        np.testing.assert_array_equal(tensor, array, err_msg=name, strict=True)
        np.testing.assert_array_equal(np.array(table[name].to_pylist()), array, err_msg=name)
    print(f"{len(arrays)} arrays of {len(table)} samples are equal; the first ids are {arrays['id'][:3].tolist()}")


if __name__ == "__main__":
    main(sys.argv[1])
