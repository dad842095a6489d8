package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // the image has no zone files

	snugv1 "github.com/snug-k8s/snug/api/v1"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

// Schedule is when a policy lets pods shrink or be disrupted. The zero value always does.
type Schedule struct {
	zone    *time.Location
	windows []window
	freezes []snugv1.Freeze
	// words describe the windows.
	words string
}

// window is a part of the week by the wall clock, counted from the start of Sunday.
type window struct{ start, length time.Duration }

func scheduleOf(given *snugv1.Guardrails) (s Schedule, err error) {
	if s.zone, err = time.LoadLocation(given.TimeZone); err != nil || given.TimeZone == "Local" {
		return Schedule{}, fmt.Errorf("timeZone %.64q is not a name from the time zone database, such as Europe/Berlin", given.TimeZone)
	}
	var words []string
	for _, w := range given.Windows {
		windows, fault := windowsOf(w)
		s.windows, err = append(s.windows, windows...), errors.Join(err, fault)
		words = append(words, strings.TrimSpace(strings.Join(w.Days, ", ")+" from "+w.From+" to "+w.To))
	}
	s.words, s.freezes = strings.Join(words, " and ")+" "+s.zone.String(), given.Freezes
	for _, f := range given.Freezes {
		if f.From.IsZero() || !f.From.Before(&f.To) {
			err = errors.Join(err, errors.New("a freeze needs a from that is before its to"))
		}
	}
	return s, err
}

func windowsOf(given snugv1.Window) (windows []window, _ error) {
	from, fromErr := timeOfDay(given.From)
	to, toErr := timeOfDay(given.To)
	if fromErr != nil || toErr != nil || from == to || from == day {
		return nil, fmt.Errorf("the window from %.16q to %.16q needs two different times of day, such as 09:00 and 16:00", given.From, given.To)
	}
	if to < from {
		to += day
	}
	names := []string{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"}
	for _, name := range given.Days {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("the day %.16q is none of %s", name, strings.Join(names, ", "))
		}
	}
	for i, name := range names {
		if len(given.Days) == 0 || slices.Contains(given.Days, name) {
			windows = append(windows, window{time.Duration(i)*day + from, to - from})
		}
	}
	return windows, nil
}

func timeOfDay(text string) (time.Duration, error) {
	if text == "24:00" {
		return day, nil
	}
	t, err := time.Parse("15:04", text)
	return sinceMidnight(t), err
}

func sinceMidnight(t time.Time) time.Duration {
	return time.Duration(t.Hour())*time.Hour + time.Duration(t.Minute())*time.Minute + t.Sub(t.Truncate(time.Minute))
}

// nextWindow is the first time from t on at which the wall clock is in a window.
func (s *Schedule) nextWindow(t time.Time) time.Time {
	if len(s.windows) == 0 {
		return t
	}
	t = t.In(s.zone)
	wait, clock := week, time.Duration(t.Weekday())*day+sinceMidnight(t)
	for _, w := range s.windows {
		since := (clock - w.start + week) % week
		if since < w.length {
			return t
		}
		wait = min(wait, week-since)
	}
	// If the clocks change first, the wait is counted afresh from there.
	if _, change := t.ZoneBounds(); change.After(t) && !change.After(t.Add(wait)) {
		return s.nextWindow(change)
	}
	return t.Add(wait)
}

// afterFreeze is the end of a freeze that t is in, or else t.
func (s *Schedule) afterFreeze(t time.Time) time.Time {
	for _, f := range s.freezes {
		if !t.Before(f.From.Time) && t.Before(f.To.Time) {
			return f.To.Time
		}
	}
	return t
}

// Closed says why no pod may shrink or be disrupted now, and until when.
type Closed struct {
	// Policy is one that is Frozen, or else one that is outside its windows.
	Policy string
	Frozen bool
	// Until is when every policy allows it. It is zero if the windows of the policies in Apart have no time in common.
	Until time.Time
	Apart []string
}

// Closed is nil at a time that every window allows and no freeze forbids.
func (all AllGuardrails) Closed(now time.Time) *Closed {
	var closed *Closed
	for _, g := range all {
		frozen := g.Schedule.afterFreeze(now).After(now)
		if frozen && (closed == nil || !closed.Frozen) || closed == nil && g.Schedule.nextWindow(now).After(now) {
			closed = &Closed{Policy: g.Policy, Frozen: frozen}
		}
	}
	if closed == nil {
		return nil
	}
	if closed.Until = all.nextOpen(now); closed.Until.IsZero() {
		for _, g := range all {
			if len(g.Schedule.windows) > 0 {
				closed.Apart = append(closed.Apart, g.Policy)
			}
		}
	}
	return closed
}

// nextOpen gives up once the windows have not met for a few weeks past any freeze. They repeat weekly, but for a change of the clocks.
func (all AllGuardrails) nextOpen(t time.Time) time.Time {
	const patience = 5 * week
	for giveUp := t.Add(patience); t.Before(giveUp); {
		before := t
		for _, g := range all {
			if thaw := g.Schedule.afterFreeze(t); thaw.After(t) {
				t, giveUp = thaw, thaw.Add(patience)
			}
			t = g.Schedule.nextWindow(t)
		}
		if t.Equal(before) {
			return t.UTC()
		}
	}
	return time.Time{}
}

// Cause names the policy, and what it does.
func (c *Closed) Cause() string {
	if c.Frozen {
		return c.Policy + " is in a freeze"
	}
	return c.Policy + " is outside its windows"
}

func (c *Closed) String() string {
	const rule = ", so no pod shrinks or is disrupted"
	if c.Until.IsZero() {
		return "the windows of " + strings.Join(c.Apart, " and ") + " have no time in common" + rule + ": make them overlap"
	}
	return c.Cause() + rule + " until " + c.Until.Format(time.RFC3339)
}
