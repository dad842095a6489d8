package usagefile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
)

// The checks here refuse values that are each well formed, but together can't mean what their column says.

const dayMillis = int64(24 * time.Hour / time.Millisecond)

// checkEpoch lets a file count seconds from zero, but not hold dates that only look like that.
func checkEpoch(all []*Series) (line int, _ error) {
	first, last := all[0].points[0], all[0].points[0]
	for _, series := range all {
		if p := series.points[0]; p.millis < first.millis {
			first = p
		}
		if p := series.points[len(series.points)-1]; p.millis > last.millis {
			last = p
		}
	}
	from, to := first.millis/1000, last.millis/1000
	isDate := func(seconds int64) bool {
		at, err := parseAny(strconv.FormatInt(seconds, 10), "20060102", "2006010215")
		return err == nil && at.Year()/100 == 20
	}
	// A spreadsheet's day numbers for 2000 and 2100, and Unix seconds in 1973 and 1985.
	const firstSerial, lastSerial, counted, dated = 36526, 73051, 1e8, 5e8
	switch {
	case from >= firstSerial && to <= lastSerial:
		return int(first.line), fmt.Errorf("timestamp %d looks like a spreadsheet's serial date: format the column as a date and time, and save it again", from)
	case isDate(from) && isDate(to):
		return int(first.line), fmt.Errorf("timestamp %d looks like a date without separators: %s", from, timeAdvice)
	case from < counted && to > dated:
		return int(first.line), fmt.Errorf("timestamp %d is no Unix time like that of line %d, and may be a spreadsheet's serial date: %s", from, last.line, timeAdvice)
	default:
		return 0, nil
	}
}

// longestPause lets a weekly job pass.
const longestPause = 8 * dayMillis

// checkStrays finds a few rows dated long after the rest. A History ages by its newest row, so they would push the rest out.
func checkStrays(all []*Series) (line int, _ error) {
	end := endOfBulk(all)
	for _, series := range all {
		longest := longestPause
		if series.Periodic() {
			longest = usage.DaysKept * dayMillis
		}
		for i, p := range series.points[1:] {
			if pause := p.millis - series.points[i].millis; p.millis >= end && pause > longest {
				return int(p.line), fmt.Errorf("timestamp %s is %d days after the other rows of %s, which it would push out of the history: correct or remove it",
					time.UnixMilli(p.millis).UTC().Format(time.RFC3339), pause/dayMillis, series.path())
			}
		}
	}
	return 0, nil
}

// endOfBulk is where the whole file first falls silent for long, with few rows left. Failing that, it is the file's end.
func endOfBulk(all []*Series) (millis int64) {
	rows, left := map[int64]int{}, 0
	for _, series := range all {
		for _, p := range series.points {
			rows[p.millis/dayMillis]++
		}
		left += len(series.points)
	}
	few := max(left/5, 1)
	for i, day := range slices.Sorted(maps.Keys(rows)) {
		if i > 0 && (day+1)*dayMillis-millis >= longestPause && left <= few {
			break
		}
		millis, left = (day+1)*dayMillis, left-rows[day]
	}
	return millis
}

// common returns the first row that is odd, if enough are to sway a recommendation.
func (s *Series) common(odd func(point) bool) (first point, found bool) {
	count := 0
	for _, p := range s.points {
		if odd(p) {
			count++
			if count == 1 {
				first = p
			}
		}
	}
	return first, 50*count > len(s.points)
}

// checkBytes finds KiB, MiB or GiB. A value with a unit is taken at its word.
func checkBytes(all []*Series) (line int, _ error) {
	// Any process takes more than tiny, and few containers take less than small.
	const page, tiny, small, ordinary = 4096, 64 << 10, 1e6, 64 * compute.MiB
	refuse := func(series *Series, p point) (int, error) {
		return int(p.line), fmt.Errorf("memory_bytes of %s is only %d, which looks like MiB or KiB: write bytes, or add the unit, as in 256Mi", series.path(), p.bytes)
	}
	var smallOnes []*Series
	var highest int64
	for _, series := range all {
		peak := series.peak()
		bare := peak.written&bytesWithUnit == 0
		switch {
		case peak.bytes == 0:
			return int(peak.line), fmt.Errorf("memory_bytes of %s is always 0, so it wasn't measured: remove its rows", series.path())
		case bare && peak.bytes < tiny:
			return refuse(series, peak)
		case bare && peak.bytes < small:
			smallOnes = append(smallOnes, series)
		}
		// A container that is just starting may be tiny, but in whole pages.
		if p, found := series.common(func(p point) bool { return p.written&bytesWithUnit == 0 && p.bytes < tiny && p.bytes%page != 0 }); found {
			return refuse(series, p)
		}
		highest = max(highest, peak.bytes)
	}
	if 2*len(smallOnes) >= len(all) && highest < ordinary {
		return refuse(smallOnes[0], smallOnes[0].peak())
	}
	return 0, nil
}

func (s *Series) peak() point {
	return slices.MaxFunc(s.points, func(a, b point) int { return cmp.Compare(a.bytes, b.bytes) })
}

// checkCores finds millicores: more cores than a node has, or many with next to no memory for each.
func checkCores(all []*Series) (line int, _ error) {
	const many, most, leastBytesEach = 16, 512, 128 * compute.MiB
	for _, series := range all {
		bytes := float64(series.peak().bytes)
		p, found := series.common(func(p point) bool {
			return p.written&coresWithUnit == 0 && (p.cores > most || p.cores > many && bytes < p.cores*leastBytesEach)
		})
		if found {
			return int(p.line), fmt.Errorf("cpu_cores of %s is %g, which looks like millicores or a percentage: write cores, or add the unit, as in 250m (%[2]g cores are %.0[3]fm)",
				series.path(), p.cores, p.cores*compute.Core)
		}
	}
	return 0, nil
}
