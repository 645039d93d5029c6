"""Five widgets redrawn for a hall: one large picture, which keeps the answer back until Reveal."""

# Each is imported when it is first needed, so that the first screen waits for no other.
STAGES = {
    "play": f"{__name__}.play:PlayStage",
    "tmaze": f"{__name__}.maze:MazeStage",
    "theorem": f"{__name__}.theorem:TheoremStage",
    "memory": f"{__name__}.lab:LabStage",
    "gvd": f"{__name__}.general:GeneralStage",
}
