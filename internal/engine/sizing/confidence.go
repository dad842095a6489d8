package sizing

import (
	"fmt"
	"strings"
	"time"

	"github.com/snug-k8s/snug/internal/model/usage"
)

// MaxMinHistory is the highest Options.MinHistory that a History with the odd gap can satisfy.
const MaxMinHistory = 13 * 24 * time.Hour

// minRuns is how many sampled runs give confidence in a job.
const minRuns = 3

// staleAfter is the age at which a history has missed every weekday. A workload that sleeps over a long weekend stays under it.
const staleAfter = 7 * 24 * time.Hour

// stale allows a job the pause that it usually makes, which may be a month.
func stale(history *usage.History, options Options) bool {
	allowed := staleAfter
	if options.Periodic {
		allowed += history.LongestPause()
	}
	return !history.Last().IsZero() && options.Now.After(history.Last().Add(allowed))
}

// doubt says why a history is too thin or too old to shrink by. It quotes no running count, which would
// rewrite a status every cycle.
func doubt(history *usage.History, options Options) string {
	runs := history.Runs()
	switch {
	case options.Periodic && runs.TooShort() > runs.Sampled():
		return "most runs end too soon to be sampled"
	case history.Last().IsZero():
		return "no samples yet"
	case stale(history, options):
		return "no samples since " + history.Last().Format(time.DateOnly)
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
