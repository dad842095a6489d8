package usage

import "time"

// Hour summarises one clock hour.
type Hour struct {
	// Covered is how much of the hour the samples stand for.
	Covered time.Duration
	// CPU of one pod, over all pods' samples. The P90 is that of a pod which stays busier than the rest, where that is higher.
	CPUMedian, CPUP90, CPUPeak Level
	// Hot is true where that pod used twice the mean of the others, or more.
	Hot bool
	// Memory of one pod, in the emptiest and the fullest sample.
	MemoryLow, MemoryPeak Level
	// CPU of all pods together.
	TotalCPUMean, TotalCPUPeak Level
	// Replicas is the mean number of pods sampled.
	Replicas Level
}

const coverageGrain = 15 * time.Second

// hotBit is the highest bit of a packed Replicas. The rest count to 24,000 pods.
const hotBit Level = Levels / 2

// packedHour is an Hour in eleven bytes.
type packedHour struct {
	perPod, rest quartet
	covered      uint8
}

func (h Hour) pack() packedHour {
	grains := min(h.Covered, time.Hour).Round(coverageGrain) / coverageGrain
	if h.Covered > 0 {
		grains = max(grains, 1)
	}
	replicas := min(h.Replicas, hotBit-1)
	if h.Hot {
		replicas |= hotBit
	}
	return packedHour{
		perPod:  pack(h.CPUMedian, h.CPUP90, h.CPUPeak, h.MemoryPeak),
		rest:    pack(h.MemoryLow, h.TotalCPUMean, h.TotalCPUPeak, replicas),
		covered: uint8(grains),
	}
}

func (p *packedHour) unpack() (h Hour) {
	h.CPUMedian, h.CPUP90, h.CPUPeak, h.MemoryPeak = p.perPod.unpack()
	h.MemoryLow, h.TotalCPUMean, h.TotalCPUPeak, h.Replicas = p.rest.unpack()
	h.Hot, h.Replicas = h.Replicas&hotBit != 0, h.Replicas&^hotBit
	h.Covered = time.Duration(p.covered) * coverageGrain
	return h
}

func (p *packedHour) setHot(hot bool) {
	hour := p.unpack()
	hour.Hot = hot
	*p = hour.pack()
}

// openHour holds the running sums behind the newest Hour.
type openHour struct {
	cpu                              sketch
	seconds, coreSeconds, podSeconds float32
}

func (o *openHour) covered() time.Duration {
	return time.Duration(float64(o.seconds) * float64(time.Second))
}

// add takes in samples that stand for span, and brings the hour's summary up to date.
func (o *openHour) add(hour *Hour, samples []Sample, span time.Duration) {
	seconds := float32(span.Seconds())
	var totalCores float64
	var pods float32
	for _, s := range samples {
		if !s.Plausible() {
			continue
		}
		cpu, memory := coresLevel(s.Cores), bytesLevel(s.Bytes)
		o.cpu.add(cpu, seconds)
		hour.CPUPeak = max(hour.CPUPeak, cpu)
		hour.MemoryPeak = max(hour.MemoryPeak, memory)
		if o.seconds == 0 && pods == 0 || memory < hour.MemoryLow {
			hour.MemoryLow = memory
		}
		totalCores += s.Cores
		pods++
	}
	o.seconds += seconds
	o.coreSeconds += float32(totalCores) * seconds
	o.podSeconds += pods * seconds

	hour.Covered = o.covered()
	hour.CPUMedian, hour.CPUP90 = o.cpu.quantile(0.5), o.cpu.quantile(0.9)
	hour.TotalCPUMean = coresLevel(float64(o.coreSeconds / o.seconds))
	hour.TotalCPUPeak = max(hour.TotalCPUPeak, coresLevel(totalCores))
	hour.Replicas = podsLevel(float64(o.podSeconds / o.seconds))
}
