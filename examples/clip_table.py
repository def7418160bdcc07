"""Put a clip into pandas, and print each face's medians: python clip_table.py VIDEO"""

import sys

import pandas as pd

import streamasym

if len(sys.argv) != 2:
    sys.exit(__doc__)

table = pd.DataFrame(streamasym.rows(streamasym.analyze(sys.argv[1]), landmarks=True))
columns = ["eye_opening_left_mm", "eye_opening_right_mm", "mouth_height_mm", "chin_y_px"]
print(table.groupby("track")[columns].median().to_csv())
