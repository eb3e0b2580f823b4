import sys
from pathlib import Path

# `training` is beside the package, and not part of it.
sys.path.append(str(Path(__file__).parents[2]))
