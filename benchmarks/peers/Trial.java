/** What the Java peers remember of an impression id, and the job's rule for it. */
public class Trial {
    public static final long DAY_MS = 86_400_000, WINDOW_MS = 3_600_000, SKEW_MS = 60_000, NEVER = Long.MAX_VALUE;
    public static final int NOTHING = 0, SHOWN = 1, CLICKED = 2;

    public String ad;
    public long shown = NEVER;
    public long clicked = NEVER;

    /** Takes in an impression, or a click if it has no ad. Returns the counts to raise, as a sum of flags. */
    public int add(String shownAd, long time) {
        boolean wasShown = ad != null, wasClicked = isClicked();
        if (shownAd == null) {
            clicked = Math.min(clicked, time);
        } else if (!wasShown) {
            ad = shownAd;
            shown = time;
        }
        return (ad != null && !wasShown ? SHOWN : NOTHING) + (isClicked() && !wasClicked ? CLICKED : NOTHING);
    }

    public String cell() {
        return ad + "," + shown / DAY_MS;
    }

    private boolean isClicked() {
        return ad != null && clicked != NEVER && clicked - shown >= -SKEW_MS && clicked - shown <= WINDOW_MS;
    }
}
