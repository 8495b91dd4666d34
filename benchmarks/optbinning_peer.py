"""optbinning's cut points and CPU seconds for each pickled column, from its own environment."""

import pickle
import sys
import time
from pathlib import Path

from optbinning import OptimalBinning

if __name__ == "__main__":
    path, found = Path(sys.argv[1]), []
    for x, y in pickle.loads(path.read_bytes()):
        start = time.process_time()
        found.append((OptimalBinning().fit(x, y).splits.tolist(), time.process_time() - start))
    path.write_bytes(pickle.dumps(found))
