package usagefile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

const (
	// A History takes no time before the first of these. The second is in the year 2286.
	earliestMillis, latestSeconds = 1, 1e10
	timeAdvice                    = "use Unix seconds, or RFC 3339 such as 2026-01-31T09:00:00Z"
)

func (p *point) setTime(text string) (err error) {
	if strings.Contains(text, ":") {
		err = p.setDate(text)
	} else {
		p.millis, err = parseUnix(text)
	}
	p.millis = max(p.millis, earliestMillis)
	return err
}

// parseUnix tells seconds, milliseconds, microseconds and nanoseconds apart by their 10, 13, 16 or 19 digits.
func parseUnix(text string) (millis int64, _ error) {
	number, err := parseNumber(text)
	switch exponent := strings.IndexAny(text, "eE"); {
	case err != nil || !(number >= 0):
		return 0, errors.New("is not a date with a time of day: " + timeAdvice)
	case exponent >= 0 && exponent < len("1.23456789"):
		return 0, errors.New("has lost digits, as in a spreadsheet: format the column as whole numbers")
	case number < latestSeconds:
		return int64(math.Round(number * 1000)), nil
	}
	for _, perMilli := range [...]float64{1, 1e3, 1e6} {
		if seconds := number / perMilli / 1000; seconds >= latestSeconds/10 && seconds < latestSeconds {
			return int64(math.Round(number / perMilli)), nil
		}
	}
	return 0, errors.New("is not a Unix time, and may be a date without separators: " + timeAdvice)
}

func (p *point) setDate(text string) error {
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		at, err = p.parseLoosely(strings.TrimSuffix(strings.ToUpper(text), " UTC"))
	}
	if err != nil || at.Unix() < 0 || at.Unix() >= latestSeconds {
		return errors.New("is not a time: " + timeAdvice)
	}
	p.millis = at.UnixMilli()
	return nil
}

// parseLoosely reads a date such as 01/02/2026 month first, and marks it for dateOrder to settle.
func (p *point) parseLoosely(text string) (time.Time, error) {
	date, clock, _ := strings.Cut(strings.Replace(text, "T", " ", 1), " ")
	date, clock = strings.TrimSuffix(date, ","), strings.Join(strings.Fields(clock), "")
	at, err := parseAny(clock, "15:04:05", "15:04", "15:04:05Z07:00", "15:04:05Z0700", "15:04:05Z07", "15:04Z07:00", "15:04Z0700", "15:04Z07", "3:04:05PM", "3:04PM")
	if err != nil {
		return at, err
	}
	day, err := parseAny(date, "2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2-Jan-2006")
	// With a zone, the day could not be told from the instant later on.
	if _, offset := at.Zone(); err != nil && offset == 0 {
		if day, err = parseAny(date, "2/1/2006", "2-1-2006"); err == nil {
			p.written |= maybeDayFirst
		}
		if monthFirst, other := parseAny(date, "1/2/2006", "1-2-2006"); other == nil {
			day, err = monthFirst, nil
			p.written |= maybeMonthFirst
		}
	}
	return time.Date(day.Year(), day.Month(), day.Day(), at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), at.Location()), err
}

func parseAny(text string, layouts ...string) (at time.Time, err error) {
	for _, layout := range layouts {
		if at, err = time.ParseInLocation(layout, text, time.UTC); err == nil {
			break
		}
	}
	return at, err
}

// dateOrder has the first line that shows each way to order day and month, and the first that shows neither.
type dateOrder struct{ dayFirst, monthFirst, open int }

const eitherFirst = maybeDayFirst | maybeMonthFirst

func (o *dateOrder) see(p point) {
	switch p.written & eitherFirst {
	case maybeDayFirst:
		o.dayFirst = cmp.Or(o.dayFirst, int(p.line))
	case maybeMonthFirst:
		o.monthFirst = cmp.Or(o.monthFirst, int(p.line))
	case eitherFirst:
		o.open = cmp.Or(o.open, int(p.line))
	default:
	}
}

// settle gives the open dates the order of the file's others.
func (o *dateOrder) settle(all []*Series) (line int, _ error) {
	switch {
	case o.open != 0 && (o.dayFirst == 0) == (o.monthFirst == 0):
		return o.open, fmt.Errorf("the timestamp may have the day or the month first, and the other rows don't settle it: %s", timeAdvice)
	case o.dayFirst == 0:
		return 0, nil
	}
	for _, series := range all {
		for i, p := range series.points {
			if at := time.UnixMilli(p.millis).UTC(); p.written&eitherFirst == eitherFirst {
				swap := at.Day() - int(at.Month())
				series.points[i].millis = at.AddDate(0, swap, -swap).UnixMilli()
			}
		}
	}
	return 0, nil
}
