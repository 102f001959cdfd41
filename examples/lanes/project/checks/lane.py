"""The kill check of every lane: python3 checks/lane.py LANE"""

import runpy
import sys

CASES = {
    "scale": ("scale", {(300, 4, 6): 450, (100, 3, 2): 67}),
    "oven": ("celsius", {(350,): 180, (425,): 220}),
    "timer": ("spoken", {(45,): "45 min", (60,): "1 h", (95,): "1 h 35 min"}),
}

lane = sys.argv[1]
name, cases = CASES[lane]
function = runpy.run_path(f"kitchen/{lane}.py")[name]
for arguments, wanted in cases.items():
    if (got := function(*arguments)) != wanted:
        sys.exit(f"{name}({', '.join(map(str, arguments))}) gave {got!r}, not {wanted!r}")
print(f"LANE_OK {lane}")
