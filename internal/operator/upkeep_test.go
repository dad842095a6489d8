package operator

import (
	"fmt"
	"testing"
	"time"

	"github.com/snug-k8s/snug/internal/model/workload"
)

func TestRecordsSavedTogetherComeDueEvenly(t *testing.T) {
	for workloads, atMost := range map[int]time.Duration{999: 28 * time.Minute, 5000: 59 * time.Minute} {
		now, period, perMinute := time.Unix(1e9, 0), savePeriod(workloads), map[int]int{}
		for i := range workloads {
			key := workload.Ref{Kind: "Deployment", Namespace: "shop", Name: fmt.Sprint("web-", i)}.Whole()
			e := entry{saved: now, phase: phaseOf(key)}
			due := e.nextSave(period)
			if wait := due.Sub(now); wait < leastSaveGap || wait > atMost {
				t.Fatalf("%s is due after %s", key, wait)
			}
			e.saved = due.Add(time.Minute)
			if again := e.nextSave(period).Sub(due); again != period {
				t.Fatalf("%s, saved a cycle late, is due again after %s", key, again)
			}
			perMinute[int(due.Sub(now).Minutes())]++
		}
		for minute, count := range perMinute {
			if even := workloads / int(period.Minutes()); count > even*3/2 {
				t.Errorf("%d records are due in minute %d, where %d would be even", count, minute, even)
			}
		}
	}
}
