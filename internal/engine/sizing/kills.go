package sizing

import (
	"cmp"
	"time"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
)

// After an OOM kill, memory rises by this factor, and by at least this amount.
const (
	killFactor = 1.25
	killBump   = 100 * compute.MiB
)

// killAnswer is the least memory that answers a history's kills.
type killAnswer struct {
	request int64
	reason  Reason
	limit   int64
	// keptLimit is a limit that needn't rise, but may have been reached after all, and so doesn't fall.
	keptLimit int64
}

// answerKills raises the request for the kills within the window, and the limit for all that are remembered.
// It starts from a limit or a use and not from an earlier answer, so kills under a cap don't compound.
func answerKills(history *usage.History, window time.Duration, options Options) (answer killAnswer) {
	above := func(bytes int64) int64 {
		return max(compute.Scale(bytes, cmp.Or(options.KillFactor, killFactor)), bytes+cmp.Or(options.KillBump, killBump))
	}
	for _, kill := range history.Verdicts() {
		age := history.Last().Sub(kill.Time)
		if kill.Cause != usage.ByNode && age <= usage.DaysKept*24*time.Hour {
			answer.limit = above(kill.Limit)
		}
		if age > window || kill.Limit == 0 && kill.Used == 0 {
			continue
		}
		answer.keptLimit = max(answer.keptLimit, kill.Limit)
		request, reason := above(kill.Used), Reason{NodeKill, kill.Used}
		switch kill.Cause {
		case usage.Repeated:
			request = above(2 * kill.Used)
		case usage.ByLimit:
			request, reason = above(kill.Limit), Reason{OOMKill, kill.Limit}
		default:
		}
		if request > answer.request {
			answer.request, answer.reason = request, reason
		}
	}
	return answer
}
