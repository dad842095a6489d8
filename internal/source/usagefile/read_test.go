package usagefile

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const (
	row1  = "1772409600,shop,web,app,web-0,0.25,268435456"
	row2  = "1772409660,shop,web,app,web-0,1.5,300000000"
	clean = Header + "\n" + row1 + "\n" + row2 + "\n"
)

func read(t *testing.T, text string) []*Series {
	t.Helper()
	all, err := Read("usage.csv", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func describe(all []*Series) (rounds []string) {
	for _, series := range all {
		for round := range series.Rounds() {
			rounds = append(rounds, fmt.Sprint(series.Key, round))
		}
	}
	return rounds
}

func TestFilesAsPeopleSaveThemReadAsTheCleanOne(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, text := range map[string]string{
		"BOM":                           "\ufeff" + clean,
		"UTF-16":                        utf16,
		"CRLF":                          swap("\n", "\r\n"),
		"no last line end":              strings.TrimSpace(clean),
		"blank rows":                    "\n" + swap("\n", "\n\n,,,,,,\n  \n"),
		"title":                         "Usage, March\n\n" + clean,
		"upper case":                    strings.ToUpper(clean),
		"spelled titles":                swap("cpu_cores", "CPU (cores)", "memory_bytes", "Memory Bytes"),
		"semicolons":                    swap(",", ";"),
		"decimal commas":                swap(",", ";", ".", ","),
		"tabs":                          swap(",", "\t"),
		"padding":                       swap(",", " , "),
		"quotes":                        `"` + strings.TrimSuffix(swap(",", `","`, "\n", "\"\n\""), `"`),
		"trailing comma":                swap("\n", ",\n"),
		"unsorted":                      Header + "\n" + row2 + "\n" + row1,
		"joined twice":                  clean + clean,
		"RFC 3339":                      swap("1772409600", "2026-03-02T01:00:00+01:00", "1772409660", "2026-03-02 00:01:00"),
		"exponents":                     swap("300000000", "3E+08", "1772409660", "1.77240966e9"),
		"milliseconds":                  swap("1772409600", "1772409600000", "1772409660", "1772409660000000000"),
		"units":                         swap("0.25", "250m", "1.5", "1500000000n", "268435456", "256Mi", "300000000", "300M"),
		"spelled units":                 swap("268435456", "0.25 GiB"),
		"year first":                    swap("1772409600", "2026/03/02 00:00:00", "1772409660", "2026-03-02T00:01Z"),
		"dotted dates":                  swap("1772409600", "02.03.2026 00:00", "1772409660", "2.3.2026 12:01:00 AM"),
		"decimal bytes":                 swap(",", ";", "268435456", "268435456,00", "300000000", "300.000.000,0"),
		"grouped bytes":                 swap("268435456", `"268,435,456"`, "300000000", "300\u00a0000\u00a0000"),
		"gzip":                          zip(clean),
		"joined in another order":       Header + "\n" + row1 + "\ntimestamp,namespace,container,workload,pod,memory_bytes,cpu_cores\n1772409660,shop,app,web,web-0,300000000,1.5\n",
		"joined with another separator": Header + "\n" + row1 + "\n\ufeff" + strings.ReplaceAll(Header+"\n"+row2, ",", ";"),
		"other columns": "node,memory_bytes,cpu_cores,pod,container,workload,namespace,timestamp\n" +
			"a,268435456,0.25,web-0,app,web,shop,1772409600\nb,300000000,1.5,web-0,app,web,shop,1772409660\n",
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(describe(read(t, clean)), describe(read(t, text))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestErrorsGiveFileLineAndCause(t *testing.T) {
	third := func(from, to string) string {
		return Header + "\n" + row1 + "\n" + strings.Replace(row2, from, to, 1) + "\n"
	}
	for _, tc := range []struct{ text, want string }{
		{"", "usage.csv:1: no header found"},
		{row1, "usage.csv:1: no header found"},
		{Header, "usage.csv:1: no samples"},
		{strings.ReplaceAll(clean, "\n", "\r"), "usage.csv:1: lines end in a bare carriage return"},
		{"title\n" + strings.Replace(clean, "cpu_cores", "cpu", 1), "usage.csv:2: the header lacks cpu_cores"},
		{Header + ",pod\n", "usage.csv:1: the header has two pod columns"},
		{third("1.5", "25%"), `usage.csv:3: cpu_cores "25%" is not a number`},
		{third("1.5", "NaN"), `usage.csv:3: cpu_cores "NaN" is not a number`},
		{third("1.5", "-1"), `usage.csv:3: cpu_cores "-1" is not between`},
		{third("1.5", ""), "usage.csv:3: cpu_cores is empty"},
		{third("1.5", "1,5"), "usage.csv:3: 8 fields where the header has 7"},
		{third(",300000000", ""), "usage.csv:3: 6 fields where the header has 7"},
		{third("300000000", "512m"), `usage.csv:3: memory_bytes "512m" is not a number of bytes`},
		{third("300000000", "1.2.3"), `usage.csv:3: memory_bytes "1.2.3" is not a number of bytes`},
		{third("300000000", "512.000"), `usage.csv:3: memory_bytes "512.000" may have a thousands separator`},
		{third("1772409660", "202603020001"), `usage.csv:3: timestamp "202603020001" is not a Unix time`},
		{third("1772409660", "2026-03-02"), `usage.csv:3: timestamp "2026-03-02" is not a date with a time of day`},
		{third("1772409660", "31.02.2026 00:01"), `usage.csv:3: timestamp "31.02.2026 00:01" is not a time`},
		{clean + strings.Replace(clean, "memory_bytes", "memory_mib", 1), "usage.csv:4: the header lacks memory_bytes"},
		{zip(clean)[:len(zip(clean))-6], "usage.csv:4: the compressed file is cut short"},
		{third("1772409660", "1.77E+09"), `usage.csv:3: timestamp "1.77E+09" has lost digits`},
		{third("1772409660", "02/03/2026 00:01"), `usage.csv:3: the timestamp may have the day or the month first`},
		{third("shop", "=cmd()"), `usage.csv:3: namespace "=cmd()" is not a Kubernetes name`},
		{third("shop", `"shop`), "usage.csv:3: extraneous or missing"},
		{third("shop", strings.Repeat("x", 2*MaxRowBytes)), "usage.csv:3: a row is longer than 64 KiB"},
		{"Title\n\n" + Header + "\n\n" + row1 + "x", `usage.csv:5: memory_bytes`},
	} {
		if _, err := Read("usage.csv", strings.NewReader(tc.text)); err == nil || !strings.HasPrefix(err.Error(), tc.want) {
			t.Errorf("got %v, want %s", err, tc.want)
		}
	}
}

func zip(text string) string {
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	fmt.Fprint(zipper, text)
	zipper.Close()
	return zipped.String()
}

func TestOpenGoesByContent(t *testing.T) {
	for name, content := range map[string]string{"usage.csv": zip(clean), "usage.csv.gz": clean} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if all, err := Open(path); err != nil || !cmp.Equal(describe(all), describe(read(t, clean))) {
			t.Errorf("%s gave %v and error %v", name, describe(all), err)
		}
	}
}

// pipe hides that a reader can seek.
type pipe struct{ io.Reader }

func TestALongPipeIsReadWhole(t *testing.T) {
	padded := row1 + "," + strings.Repeat("x", 10_000) + "\n"
	all, err := Read("usage.csv", pipe{strings.NewReader(Header + ",remark\n" + strings.Repeat(padded, 2000) + row2)})
	if err != nil || !cmp.Equal(describe(all), describe(read(t, clean))) {
		t.Errorf("got %v and error %v", describe(all), err)
	}
}

// The rows are faulty, so this is the error only if none of them is parsed.
func TestTooManyRowsAreRefusedUnread(t *testing.T) {
	const block = 100_000
	_, err := Read("usage.csv", pipe{strings.NewReader(zip(Header+"\n") + strings.Repeat(zip(strings.Repeat("a,b\n", block)), MaxRows/block+1))})
	if want := "usage.csv:20000002: more than 20000000 rows"; !strings.HasPrefix(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestOtherRowsSettleDayAndMonth(t *testing.T) {
	dated := func(first, second string) []string {
		return describe(read(t, strings.NewReplacer("1772409600", first, "1772409660", second).Replace(clean)))
	}
	want := dated("2026-03-12T23:59:00Z", "2026-03-13T00:00:00Z")
	for _, dates := range [][2]string{{"12/03/2026 23:59", "13/03/2026 00:00"}, {"3/12/2026 11:59 PM", "3/13/2026 0:00"}} {
		if diff := cmp.Diff(want, dated(dates[0], dates[1])); diff != "" {
			t.Errorf("%s: %s", dates, diff)
		}
	}
}

func TestRowsWithoutAKindJoinTheirWorkload(t *testing.T) {
	got, want := read(t, samples("Deployment", "0 a")+samples("", "60 b")), read(t, samples("Deployment", "0 a", "60 b"))
	if diff := cmp.Diff(describe(want), describe(got)); diff != "" {
		t.Error(diff)
	}
}

// samples makes a file from pairs of a second and a pod.
func samples(kind string, pairs ...string) string {
	var text strings.Builder
	text.WriteString(Header + ",kind\n")
	for _, pair := range pairs {
		var second int
		var pod string
		_, _ = fmt.Sscan(pair, &second, &pod)
		fmt.Fprintf(&text, "%d,shop,web,app,%s,1,1000000,%s\n", 1772409600+second, pod, kind)
	}
	return text.String()
}

func TestPodsScrapedApartShareARound(t *testing.T) {
	var sizes []int
	for round := range read(t, samples("", "0 a", "20 b", "60 a", "80 b", "120 a", "120 c"))[0].Rounds() {
		sizes = append(sizes, len(round.Samples))
	}
	if diff := cmp.Diff([]int{2, 2, 2}, sizes); diff != "" {
		t.Error(diff)
	}
}

func TestCoverageFollowsThePaceAndSkipsGaps(t *testing.T) {
	history := read(t, samples("", "0 a", "300 a", "600 a", "90000 a", "90300 a"))[0].History()
	if want := 21 * time.Minute; history.Covered() != want {
		t.Errorf("covered %v, want %v", history.Covered(), want)
	}
}

func TestACronJobsRunsAreCounted(t *testing.T) {
	file := samples("cronjob", "0 a", "60 a", "120 a", "3600 b", "7200 c", "7200 d", "7260 c", "7260 d")
	if runs := read(t, file)[0].History().Runs(); runs.Sampled() != 2 || runs.TooShort() != 1 {
		t.Errorf("%d sampled and %d too short, want 2 and 1", runs.Sampled(), runs.TooShort())
	}
}

func TestKindsKeepSameNamedWorkloadsApart(t *testing.T) {
	if all := read(t, samples("Deployment", "0 a")+samples("statefulset", "0 a")); len(all) != 2 || all[1].Kind != "StatefulSet" {
		t.Errorf("got %v", describe(all))
	}
}

func FuzzRead(f *testing.F) {
	f.Add(clean)
	f.Add(samples("CronJob", "0 a", "60 b"))
	f.Fuzz(func(t *testing.T, text string) {
		all, err := Read("usage.csv", strings.NewReader(text))
		if err != nil && !strings.HasPrefix(err.Error(), "usage.csv:") {
			t.Fatalf("the error names no file: %v", err)
		}
		for _, series := range all {
			if series.History().Last().IsZero() {
				t.Fatalf("%v has no history", series.Key)
			}
		}
	})
}
