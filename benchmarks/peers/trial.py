"""What the Python peers remember of an impression id, and the job's rule for it."""

UNSEEN = (None, None, None)  # the ad, when it was shown, and when it was first clicked


def add(trial, event):
    """The trial with this event taken in, and what to add to the counts: (cell, impressions, clicks) or None."""
    ad, shown, clicked = trial
    if "ad" not in event:
        clicked = event["time"] if clicked is None else min(clicked, event["time"])
    elif ad is None:
        ad, shown = event["ad"], event["time"]
    impressions, clicks = int(ad != trial[0]), _is_clicked(ad, shown, clicked) - _is_clicked(*trial)
    change = (f"{ad},{shown // 86_400_000}", impressions, clicks) if impressions or clicks else None
    return (ad, shown, clicked), change


def write(counts, path):
    with open(path, "w") as out:
        out.writelines(f"{cell},{impressions},{clicks}\n" for cell, (impressions, clicks) in counts.items())


def _is_clicked(ad, shown, clicked):
    return ad is not None and clicked is not None and -60_000 <= clicked - shown <= 3_600_000
