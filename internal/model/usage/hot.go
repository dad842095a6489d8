package usage

import (
	"math"
	"math/rand/v2" //nolint:depguard // seeded from the history, so it always draws the same
	"slices"

	"github.com/cespare/xxhash/v2"
)

// HotFactor is how many times the mean of the other pods a hot one uses.
const HotFactor = 2

const (
	// A pod is ahead while it uses this many times the mean of the others.
	aheadFactor = 1.2
	// staysMinutes outlasts a start-up. It is the lead that makes a pod the busiest, and the time that makes an hour hot.
	staysMinutes = 20
	// mostLead lets the busiest pod pause for an hour before it has to prove itself again.
	mostLead = 60
	// tenthOfHour is the minutes above an hour's P90.
	tenthOfHour = 6
)

// busiest follows the pod that stays busier than the rest, whose samples vanish in a percentile of many pods'.
// There is no room to follow them all, so a few at a time are on trial against it.
type busiest struct {
	// Place 0 is the busiest pod's, and the others are for trials. A place with no lead is free.
	Pods [4]uint16
	// Leads are the minutes that a pod was ahead, less those that it wasn't.
	Leads [4]uint8
	// Top is the busiest pod's highest minutes in the open hour, in rising order.
	Top        [tenthOfHour]Level
	HotMinutes uint8
}

// reached is the level that it has been at or above for so many minutes of the open hour, up to a tenth of one.
func (b *busiest) reached(minutes int) Level {
	return b.Top[tenthOfHour-min(max(minutes, 1), tenthOfHour)]
}

func (b *busiest) hot() bool { return b.HotMinutes >= staysMinutes }

func (b *busiest) turnHour() { b.Top, b.HotMinutes = [tenthOfHour]Level{}, 0 }

// add takes in a round that stands for so many minutes, up to the one with that number.
func (b *busiest) add(samples []Sample, minute int64, minutes int) {
	var total, pods float64
	var cores [len(b.Pods)]float64
	for _, s := range samples {
		if s.Plausible() && s.Pod != "" {
			total, pods = total+s.Cores, pods+1
			if place := b.placeOf(shortHash(s.Pod)); place >= 0 {
				cores[place] = max(cores[place], s.Cores)
			}
		}
	}
	if pods < 2 {
		b.Leads = [len(b.Leads)]uint8{}
		return
	}
	outdoes := func(use, factor float64) bool { return use > factor*(total-use)/(pods-1) }
	if b.Leads[0] > 0 {
		b.count(coresLevel(cores[0]), outdoes(cores[0], HotFactor), minutes)
	}
	for place, use := range cores {
		if b.Leads[place] > 0 {
			b.Leads[place] = leadAfter(b.Leads[place], minutes, outdoes(use, aheadFactor) && use >= cores[0])
		}
	}
	for place, lead := range b.Leads {
		if place > 0 && lead >= staysMinutes {
			b.Pods[0], b.Leads[0], b.Leads[place], cores[0] = b.Pods[place], lead, 0, cores[place]
		}
	}
	if free := 1 + slices.Index(b.Leads[1:], 0); free > 0 {
		ahead := aheadFactor * total / (pods - 1 + aheadFactor)
		if pod, found := b.draw(samples, max(ahead, cores[0]), minute); found {
			b.Pods[free], b.Leads[free] = pod, leadAfter(0, minutes, true)
		}
	}
}

func (b *busiest) placeOf(pod uint16) int {
	for place := range b.Pods {
		if b.Pods[place] == pod && b.Leads[place] > 0 {
			return place
		}
	}
	return -1
}

func leadAfter(lead uint8, minutes int, ahead bool) uint8 {
	if !ahead {
		minutes = -minutes
	}
	return uint8(min(max(int(lead)+minutes, 0), mostLead))
}

func (b *busiest) count(use Level, hot bool, minutes int) {
	for range min(minutes, len(b.Top)) {
		b.Top[0] = max(b.Top[0], use)
		slices.Sort(b.Top[:])
	}
	if hot {
		b.HotMinutes = uint8(min(int(b.HotMinutes)+minutes, staysMinutes))
	}
}

// draw picks a pod above the bar by lot, the likelier the higher it is. To pick the highest would
// never get past the pods that are starting, of which a large workload always has some.
func (b *busiest) draw(samples []Sample, bar float64, minute int64) (pod uint16, found bool) {
	var best float64
	for _, s := range samples {
		if !s.Plausible() || s.Pod == "" || s.Cores <= bar || b.placeOf(shortHash(s.Pod)) >= 0 {
			continue
		}
		luck := (float64(rand.NewPCG(xxhash.Sum64String(s.Pod), uint64(minute)).Uint64()>>12) + 0.5) / (1 << 52)
		if ticket := (s.Cores - bar) * (s.Cores - bar) / -math.Log(luck); ticket > best {
			pod, best = shortHash(s.Pod), ticket
		}
	}
	return pod, best > 0
}

func shortHash(name string) uint16 { return uint16(xxhash.Sum64String(name)) }
