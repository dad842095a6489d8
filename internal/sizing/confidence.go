package sizing

import (
	"fmt"
	"strings"
	"time"

	"github.com/snug-k8s/snug/internal/usage"
)

// MaxMinHistory is the highest Options.MinHistory that a History with the odd gap can satisfy.
const MaxMinHistory = 13 * 24 * time.Hour

// minRuns is how many sampled runs give confidence in a job.
const minRuns = 3

// doubt says why a history is too thin to shrink by. It quotes no running count, which would
// rewrite a status every cycle.
func doubt(history *usage.History, options Options) string {
	runs := history.Runs()
	switch {
	case options.Periodic && runs.TooShort() > runs.Sampled():
		return "most runs end too soon to be sampled"
	case history.Last().IsZero():
		return "no samples yet"
	case options.Periodic && runs.Sampled() < minRuns:
		return fmt.Sprintf("fewer than %d runs sampled", minRuns)
	case options.Periodic && history.Last().Sub(history.First()) < options.MinHistory,
		!options.Periodic && history.Covered() < options.MinHistory:
		return "less than " + FormatDuration(options.MinHistory) + " of history"
	default:
		return ""
	}
}

// FormatDuration spells a duration as one would type it in a flag: 24h, not 24h0m0s.
func FormatDuration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
