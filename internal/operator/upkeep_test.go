package operator

import (
	"fmt"
	"testing"
	"time"

	"github.com/snug-k8s/snug/internal/model/workload"
)

func TestRecordsSavedTogetherComeDueEvenly(t *testing.T) {
	const workloads = 2400
	now, perMinute := time.Unix(1e9, 0), map[int]int{}
	for i := range workloads {
		ref := workload.Ref{Kind: "Deployment", Namespace: "shop", Name: fmt.Sprint("web-", i)}.Whole()
		due := nextSave(ref, now)
		if wait := due.Sub(now); wait < leastSaveGap || wait > 28*time.Minute {
			t.Fatalf("%s is due after %s", ref, wait)
		}
		if period := nextSave(ref, due.Add(time.Minute)).Sub(due); period != saveEvery {
			t.Fatalf("%s, saved a cycle late, is due again after %s", ref, period)
		}
		perMinute[int(due.Sub(now).Minutes())]++
	}
	for minute, count := range perMinute {
		if even := workloads / int(saveEvery.Minutes()); count > even*3/2 {
			t.Errorf("%d records are due in minute %d, where %d would be even", count, minute, even)
		}
	}
}
