"""Follow `streamasym run 0 --publish ADDRESS`, and print what it sees: python follow_run.py ADDRESS"""

import sys

import streamasym

if len(sys.argv) != 2:
    sys.exit(__doc__)

for event in streamasym.subscribe(sys.argv[1]):
    if event["type"] == "frame":
        for face in event["faces"]:
            print(f"{event['time_s']:.2f}", face["track"], *face["landmarks"]["mouth_left"])
    elif event["type"] == "identified":
        print(f"track {event['track']} is {event['name']}")
    elif event["type"] == "run_ended":
        print(event["error"] or event["how"])
