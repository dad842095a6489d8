package usagefile

import (
	"fmt"
	"strings"
	"testing"
)

const (
	start = 1772409600
	day   = 86400
)

// rows are a container's, with the same use at evenly spaced timestamps.
func rows(workload, use string, count int, first, spacing float64) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "%f,shop,%s,app,pod,%s\n", first+float64(i)*spacing, workload, use)
	}
	return text.String()
}

func hours(workload, use string) string { return rows(workload, use, 100, start, 3600) }

const usual = "0.25,268435456"

func TestValuesThatCannotBeMeantAreRefused(t *testing.T) {
	web := hours("web", usual)
	for name, c := range map[string]struct{ rows, want string }{
		"MiB":                    {hours("web", "0.25,1800"), ":2: memory_bytes of shop/web/app is only 1800, which looks like MiB"},
		"GiB":                    {hours("web", "0.25,1.5"), "looks like MiB"},
		"KiB":                    {hours("web", "0.25,262144") + hours("db", "0.25,4194304"), "shop/web/app is only 262144"},
		"one container in MiB":   {web + hours("db", "1,8192"), ":102: memory_bytes of shop/db/app"},
		"later rows in MiB":      {web + rows("web", "0.25,1800", 10, start+5*day, 60), ":102: memory_bytes of shop/web/app"},
		"no memory":              {web + hours("db", "1,0"), "shop/db/app is always 0"},
		"millicores":             {hours("web", "914,214748364800"), ":2: cpu_cores of shop/web/app is 914, which looks like millicores"},
		"few millicores":         {hours("web", "35.5,268435456"), "(35.5 cores are 35500m)"},
		"later millicores":       {web + rows("web", "250,268435456", 10, start+5*day, 60), ":102: cpu_cores"},
		"serial dates":           {rows("web", usual, 100, 46379, 1.0/24), ":2: timestamp 46379 looks like a spreadsheet's serial date"},
		"some serial dates":      {web + rows("web", usual, 1, 46379.5, 0), ":102: timestamp 46379 is no Unix time like that of line 101"},
		"compact dates":          {rows("web", usual, 5, 20261223, 1), "20261223 looks like a date without separators"},
		"compact hours":          {rows("web", usual, 5, 2026122300, 1), "looks like a date without separators"},
		"a year ahead":           {rows("web", usual, 1, start+365*day, 0) + web, ":2: timestamp 2027-03-02T00:00:00Z is 360 days after the other rows of shop/web/app"},
		"a month ahead, and two": {web + rows("web", usual, 2, start+31*day, 31*day), ":102: timestamp 2026-04-02"},
	} {
		if _, err := Read("usage.csv", strings.NewReader(Header+"\n"+c.rows)); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
	}
}

func TestUnusualValuesThatAreMeantPass(t *testing.T) {
	web := hours("web", usual)
	for name, rows := range map[string]string{
		"time from zero":         rows("web", usual, 300, 0, 300),
		"a tiny sidecar":         web + hours("sleep", "0,400000"),
		"a tiny start":           web + rows("web", "0,8192", 10, start-600, 60),
		"tiny, with a unit":      hours("pause", "0,40Ki"),
		"a large machine":        hours("train", "96,400000000000"),
		"dense, with a unit":     hours("hash", "64000m,268435456"),
		"one wild reading":       web + rows("web", "300,268435456", 1, start+1, 0),
		"a weekly job":           rows("report", usual, 10, start, 7*day),
		"a monthly CronJob":      rows("report", usual+",CronJob", 10, start, 31*day),
		"back after a long rest": rows("web", usual, 30, start, day) + hours("db", usual) + rows("db", usual, 1, start+29*day, 0),
		"two exports":            web + rows("web", usual, 100, start+200*day, 3600),
	} {
		if _, err := Read("usage.csv", strings.NewReader(Header+",kind\n"+rows)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
