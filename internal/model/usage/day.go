package usage

import "time"

// Day holds one pod's peaks in one UTC day.
type Day struct {
	CPUPeak, MemoryPeak Level
}

// packedDay is a Day in three bytes.
type packedDay [3]byte

func (p packedDay) unpack() (d Day) {
	d.CPUPeak, d.MemoryPeak, _, _ = (&quartet{p[0], p[1], p[2]}).unpack()
	return d
}

func (p *packedDay) raise(to Day) {
	was := p.unpack()
	levels := pack(max(was.CPUPeak, to.CPUPeak), max(was.MemoryPeak, to.MemoryPeak), 0, 0)
	*p = packedDay(levels[:])
}

// Peaks returns the highest daily peaks of the last DaysKept days.
func (h *History) Peaks() Day {
	var peaks Day
	for _, packed := range h.days {
		day := packed.unpack()
		peaks = Day{max(peaks.CPUPeak, day.CPUPeak), max(peaks.MemoryPeak, day.MemoryPeak)}
	}
	return peaks
}

// LongestPause is the most whole days without a sample between two of the last DaysKept that have one.
func (h *History) LongestPause() time.Duration {
	var longest, pause time.Duration
	for age := range int64(DaysKept) {
		if h.days[(h.last/dayMillis+DaysKept-age)%DaysKept] == (packedDay{}) {
			pause += 24 * time.Hour
		} else {
			longest, pause = max(longest, pause), 0
		}
	}
	return longest
}
