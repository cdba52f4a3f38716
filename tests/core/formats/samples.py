"""Small files in other trackers' layouts. In each, the point "hand" moves through (1, 2), (2, 4) and (3, 6)."""

import numpy as np

from aptui.core.motion import Take

DEEPLABCUT = """scorer,net,net,net,net,net,net
bodyparts,nose,nose,nose,hand,hand,hand
coords,x,y,likelihood,x,y,likelihood
0,9,9,0.9,1,2,0.99
1,9,9,0.9,2,4,0.2
2,9,9,0.9,3,6,0.98
"""
DEEPLABCUT_ANIMALS = """scorer,net,net,net,net,net,net
individuals,m1,m1,m1,m2,m2,m2
bodyparts,hand,hand,hand,hand,hand,hand
coords,x,y,likelihood,x,y,likelihood
0,1,2,1,9,9,1
1,2,4,1,,,
2,3,6,1,9,9,1
"""
ANIPOSE = """nose_x,nose_y,nose_z,nose_error,nose_score,hand_x,hand_y,hand_z,hand_error,hand_score,M_00,center_0,fnum
,,,,,1,2,7,0.5,0.9,1.0,0.0,0
9,9,9,1,1,2,4,7,0.5,0.9,1.0,0.0,1
9,9,9,1,1,3,6,7,0.5,0.9,1.0,0.0,2
"""
DLTDV = """pt1_X,pt1_Y,pt1_Z,pt2_X,pt2_Y,pt2_Z
NaN,NaN,NaN,1,2,7
9,9,9,2,4,7
9,9,9,3,6,7
"""
TRC = """PathFileType\t4\t(X/Y/Z)\twalk.trc
DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits
10\t10\t3\t2\tmm
Frame#\tTime\tnose\t\t\thand\t\t
\t\tX1\tY1\tZ1\tX2\tY2\tZ2

1\t0\t\t\t\t1\t2\t7\t
2\t0.1\t9\t9\t9\t2\t4\t7\t
3\t0.2\t9\t9\t9\t3\t6\t7\t
"""
MOTIVE = """Format Version,1.23,Take Name,reach,Export Frame Rate,10,Length Units,Millimeters

,Type,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Marker,Marker,Marker
,Name,hand,hand,hand,hand,hand,nose,nose,nose
,ID,"A1","A1","A1","A1","A1",7,7,7
,,Rotation,Rotation,Position,Position,Position,Position,Position,Position
Frame,Time (Seconds),X,Y,X,Y,Z,X,Y,Z
0,0,0.5,0.5,1,2,7,9,9,9
1,0.1,0.5,0.5,2,4,7,,,
2,0.2,0.5,0.5,3,6,7,9,9,9
"""
TUM = """# an estimate
0 1 2 7 0 0 0 1
0.1  2 4 7 0 0 0.6 0.8
 0.2 3 6 7 0 0 0 1
"""
MOT = """1,5,0,0,2,4,0.9,-1,-1,-1
1,8,50,50,2,4,0.9,-1,-1,-1
2,5,1,2,2,4,0.9,-1,-1,-1
3,5,2,4,2,4,0.9,-1,-1,-1
"""
TRACKER = "hand\nt\tx\ty\n0,000E0\t1,000E0\t2,000E0\n1,000E-1\t2,000E0\t4,000E0\n2,000E-1\t3,000E0\t6,000E0\n"
TRACKER_MASSES = "#multi:\n\tnose\t\thand\t\nt\tx\ty\tx\ty\n0\t9\t9\t1\t2\n0.1\t\t\t2\t4\n0.2\t9\t9\t3\t6\n"
SLEAP = "track,frame_idx,hand.x,hand.y,hand.score,nose.x,nose.y\na,0,1,2,1,9,9\na,1,2,4,1,9,9\na,2,3,6,1,9,9\n"

EXPORTS = {
    "DeepLabCut": (DEEPLABCUT, "hand", "px"),
    "DeepLabCut with several animals": (DEEPLABCUT_ANIMALS, "m1/hand", "px"),
    "Anipose": (ANIPOSE, "hand", ""),
    "DLTdv": (DLTDV, "pt2", ""),
    "TRC": (TRC, "hand", "mm"),
    "Motive": (MOTIVE, "hand", "mm"),
    "TUM": (TUM, None, "m"),
    "MOT": (MOT, "5", "px"),
    "Tracker": (TRACKER, None, ""),
    "Tracker with several masses": (TRACKER_MASSES, "hand", ""),
    "SLEAP": (SLEAP, "hand", ""),
}
"""By name: the text, the point to choose, and the unit."""


def saved(folder, content, name="table.csv"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def contents(motion):
    """Everything in a take or track, in a form that can be compared."""
    fields = {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in vars(motion).items()}
    return fields | {"extras": {name: list(map(repr, column.tolist())) for name, column in motion.extras.items()}}


def forks(labels=("left", "right"), repeats=4):
    """Takes in a plane that go up a stem, and then left or right."""
    rng, along = np.random.default_rng(0), np.linspace(0, 2, 60)
    return [
        Take(
            f"{number}-{side}",
            along,
            100 * np.column_stack([2 + side * np.maximum(along - 1, 0), 0.5 + np.minimum(along, 1)])
            + rng.normal(0, 1, 2),
            label,
            unit="px",
        )
        for number in range(repeats)
        for side, label in zip((-1, 1), labels, strict=True)
    ]
