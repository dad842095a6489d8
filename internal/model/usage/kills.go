package usage

import (
	"slices"
	"time"
)

// Kill is an OOM kill, or an eviction for memory.
type Kill struct {
	Time time.Time
	// Limit is the container's memory limit in bytes, or zero where no limit can have been the cause.
	Limit int64
	// Pod tells a second kill of one pod from a second report of the first, if the time is exact. It may be empty.
	Pod string
}

const (
	// incidentSeconds is how far apart two sources may date a kill, and one shortage on a node may kill two pods.
	incidentSeconds = 15 * 60
	// A limit is far above a use that is under half of it, and under it by leastGap.
	leastGap = 256 << 20
)

// kills merges those within DaysKept of each other.
type kills struct {
	// at and limit are the latest time and the highest limit of the kills that had one, and limitlessAt is the latest of the rest.
	at, limit, limitlessAt int64
	// incidents holds the last separate kills at about that limit, in Unix seconds, newest first. pod is the newest's.
	incidents [3]uint32
	pod       uint16
}

// AddKill records a kill. To report one again changes nothing.
func (h *History) AddKill(kill Kill) {
	at, k := kill.Time.UnixMilli(), &h.kills
	if kill.Limit <= 0 {
		k.limitlessAt = max(k.limitlessAt, at)
		return
	}
	if !k.takeIn(at, kill.Limit) {
		return
	}
	var pod uint16
	if kill.Pod != "" {
		pod = max(shortHash(kill.Pod), 1)
	}
	second := uint32(kill.Time.Unix())
	if again := pod != 0 && pod == k.pod && second > k.incidents[0]; again || !k.knows(second) {
		k.addIncident(second)
	}
	if second == k.incidents[0] && pod != 0 {
		k.pod = pod
	}
}

// takeIn reports whether the kill bears on the highest limit: one at a far lower limit doesn't.
func (k *kills) takeIn(at, limit int64) bool {
	switch {
	case at <= 0 || k.at-at > DaysKept*dayMillis:
		return false
	case at-k.at > DaysKept*dayMillis:
		*k = kills{limitlessAt: k.limitlessAt}
	case limit > 2*k.limit:
		k.incidents, k.pod = [len(k.incidents)]uint32{}, 0
	}
	k.at, k.limit = max(k.at, at), max(k.limit, limit)
	return 2*limit >= k.limit
}

func (k *kills) knows(second uint32) bool {
	return slices.ContainsFunc(k.incidents[:], func(known uint32) bool {
		return known != 0 && max(known, second)-min(known, second) <= incidentSeconds
	})
}

func (k *kills) addIncident(second uint32) {
	if i := slices.IndexFunc(k.incidents[:], func(known uint32) bool { return known < second }); i >= 0 {
		copy(k.incidents[i+1:], k.incidents[i:])
		k.incidents[i] = second
		if i == 0 {
			k.pod = 0
		}
	}
}

// within counts the incidents in a time up to the newest.
func (k *kills) within(window time.Duration) (count int) {
	for _, second := range k.incidents {
		if second != 0 && time.Duration(k.incidents[0]-second)*time.Second <= window {
			count++
		}
	}
	return count
}

func (k *kills) merge(other kills) {
	// Incidents that are close together can't be told apart again, so the fuller list is the one to add to.
	if other.within(time.Hour) > k.within(time.Hour) {
		*k, other = other, *k
	}
	k.limitlessAt = max(k.limitlessAt, other.limitlessAt)
	if !k.takeIn(other.at, other.limit) {
		return
	}
	before := *k
	for _, second := range other.incidents {
		if second != 0 && !before.knows(second) {
			k.addIncident(second)
		}
	}
	if k.pod == 0 && k.incidents[0] == other.incidents[0] {
		k.pod = other.pod
	}
}

// Kill returns the latest time and the highest limit of the kills, if there were any.
func (h *History) Kill() (Kill, bool) {
	k := &h.kills
	kill := Kill{Time: timeOf(max(k.at, k.limitlessAt))}
	if k.limitlessAt-k.at <= DaysKept*dayMillis {
		kill.Limit = k.limit
	}
	return kill, !kill.Time.IsZero()
}

// Cause is what ran out of memory. A pod's status doesn't say.
type Cause uint8

// The causes of a kill.
const (
	// ByNode is a lone kill far below the limit, or one without a limit.
	ByNode Cause = iota
	// Unseen is a kill with no samples before it, of a container whose other samples are far below the limit.
	Unseen
	// Repeated is a second kill far below the limit, which hints at a spike between samples.
	Repeated
	// ByLimit is a kill near the limit, one with no samples at all, or the third in a short time.
	ByLimit
)

// spikeWindow is the time in which three kills are no longer put down to nodes. It spans two weekly peaks.
const spikeWindow = 15 * 24 * time.Hour

// Verdict is what the samples say of a kill.
type Verdict struct {
	Kill
	Cause Cause
	// Used is the most that a pod was seen to use around then, in bytes.
	Used int64
}

// Verdicts judges the kills that had a limit as one, and those that had none as another.
func (h *History) Verdicts() (verdicts []Verdict) {
	k := &h.kills
	if k.at != 0 {
		used, seen := h.usedAround(k.at)
		v := Verdict{Kill: Kill{Time: timeOf(k.at), Limit: k.limit}, Used: used}
		switch {
		case used == 0 || k.limit <= max(2*used, used+leastGap) || k.within(spikeWindow) == len(k.incidents):
			v.Cause = ByLimit
		case k.within(DaysKept*24*time.Hour) > 1:
			v.Cause = Repeated
		case !seen:
			v.Cause = Unseen
		}
		verdicts = append(verdicts, v)
	}
	if k.limitlessAt != 0 {
		used, _ := h.usedAround(k.limitlessAt)
		verdicts = append(verdicts, Verdict{Kill: Kill{Time: timeOf(k.limitlessAt)}, Used: used})
	}
	return verdicts
}

// usedAround is the memory peak of that day and the one before, or else of all days. seen is true if samples led up to the time.
func (h *History) usedAround(at int64) (bytes int64, seen bool) {
	var peak Level
	for day := max(at/dayMillis-1, 0); day <= at/dayMillis; day++ {
		if age := h.last/dayMillis - day; age >= 0 && age < DaysKept {
			peak = max(peak, h.days[day%DaysKept].unpack().MemoryPeak)
		}
	}
	if peak == 0 {
		return h.Peaks().MemoryPeak.Bytes(), false
	}
	return peak.Bytes(), h.first <= at
}
