package usage

import "math"

// Level is a value on a logarithmic scale with steps of 2%, which fits in ten bits.
// Levels of one kind of value sort as the values do.
type Level uint16

// Levels is the number of levels.
const Levels = 1 << levelBits

const (
	levelBits = 10
	logStep   = 0.01980262729617973 // ln 1.02

	// What level 1 stands for. Level 0 is zero.
	leastCores = 0.0001
	leastBytes = 64 << 10
	leastPods  = 1
)

// Cores reads a level of CPU.
func (l Level) Cores() float64 { return l.times(leastCores) }

// Bytes reads a level of memory. It is never less than the reading that was stored.
func (l Level) Bytes() int64 { return int64(math.Ceil(l.times(leastBytes))) }

// Pods reads a level of replicas.
func (l Level) Pods() float64 { return l.times(leastPods) }

func (l Level) times(least float64) float64 {
	if l == 0 {
		return 0
	}
	return least * math.Exp(float64(l-1)*logStep)
}

func coresLevel(cores float64) Level { return levelOf(cores/leastCores, math.Round) }
func bytesLevel(bytes int64) Level   { return levelOf(float64(bytes)/leastBytes, math.Ceil) }
func podsLevel(pods float64) Level   { return levelOf(pods/leastPods, math.Round) }

func levelOf(ratio float64, round func(float64) float64) Level {
	if ratio <= 0 {
		return 0
	}
	return Level(min(max(round(math.Log(ratio)/logStep)+1, 1), Levels-1))
}

// quartet packs four levels into five bytes.
type quartet [5]byte

func pack(a, b, c, d Level) quartet {
	bits := uint64(a) | uint64(b)<<levelBits | uint64(c)<<(2*levelBits) | uint64(d)<<(3*levelBits)
	return quartet{byte(bits), byte(bits >> 8), byte(bits >> 16), byte(bits >> 24), byte(bits >> 32)}
}

func (q *quartet) unpack() (a, b, c, d Level) {
	const mask = Levels - 1
	bits := uint64(q[0]) | uint64(q[1])<<8 | uint64(q[2])<<16 | uint64(q[3])<<24 | uint64(q[4])<<32
	return Level(bits & mask), Level(bits >> levelBits & mask), Level(bits >> (2 * levelBits) & mask), Level(bits >> (3 * levelBits))
}
