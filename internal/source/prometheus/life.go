package prometheus

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/snug-k8s/snug/internal/model/usage"
)

// longestBackOff is how long a kubelet may wait before it restarts a container.
const longestBackOff = 5 * time.Minute

// status is what kube-state-metrics showed of a container during one step.
type status struct {
	// Why its last run ended. Both are true if that changed during the step.
	lastKilled, lastOtherwise bool
	// liesKilled is true while it is down after a kill.
	liesKilled bool
	// counted is true if restarts is known.
	counted  bool
	restarts int32
	// lastEnded is in Unix seconds, and limit in bytes. Either is zero if unknown.
	lastEnded, limit int64
}

func (s status) marked() bool { return s.lastKilled || s.liesKilled }

// life is a container's statuses by step, under one pod name.
type life struct {
	statuses map[int64]status
	// created is when the pod was made, in Unix seconds, or zero.
	created int64
}

// kills returns the OOM kills after a time, each once. The mark of a kill stays for the life of the
// pod, so a kill is when the mark appears, or a further restart that leaves it in place.
func (l *life) kills(after time.Time) (kills []usage.Kill) {
	steps := slices.Sorted(maps.Keys(l.statuses))
	var before status
	var restartDue bool // for a kill that is counted already
	for i, n := range steps {
		now, since := l.statuses[n], endOf(steps[max(i-1, 0)]-1)
		switch {
		case i == 0:
			before = l.beforeFirst(now, since)
		case !now.counted:
			now.counted, now.restarts = before.counted, before.restarts
		case !before.counted:
			before.restarts = now.restarts
		case now.restarts < before.restarts: // a new pod of the same name
			before, restartDue = status{}, false
		}
		restarts := now.restarts - before.restarts
		if restartDue && restarts > 0 {
			restarts, restartDue = restarts-1, false
		}
		appeared := now.marked() && !before.marked() || now.liesKilled && !before.liesKilled
		if appeared || restarts > 0 && now.lastKilled && !now.lastOtherwise {
			restartDue = restarts == 0
			if kill := killIn(before, now, since, endOf(n)); kill.Time.After(after) {
				kills = append(kills, kill)
			}
		}
		before = now
	}
	return kills
}

// beforeFirst is the status that came before the first one seen. That may be the pod's start, or only
// the start of what the server keeps, and then its mark is of any age.
func (l *life) beforeFirst(first status, since time.Time) status {
	switch {
	case l.created >= since.Add(-step).Unix():
		return status{}
	case l.created == 0:
		// A job's pod is often first seen dead.
		return status{lastKilled: first.lastKilled, restarts: first.restarts}
	default:
		return first
	}
}

// killIn describes a kill that came to light between two times.
func killIn(before, now status, since, until time.Time) usage.Kill {
	// A limit that was raised in answer to the kill is not the one that fell short.
	kill := usage.Kill{Time: until, Limit: min(cmp.Or(before.limit, now.limit), cmp.Or(now.limit, before.limit))}
	if ended := time.Unix(now.lastEnded, 0).UTC(); now.lastKilled && ended.After(since.Add(-longestBackOff)) && ended.Before(until) &&
		(!now.liesKilled || now.lastEnded != before.lastEnded) {
		kill.Time = ended
	}
	return kill
}
