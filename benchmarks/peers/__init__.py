"""The job in other tools. Each program writes CSV rows of ad, day, impressions and clicked impressions."""
