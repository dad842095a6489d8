package compute

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/resource"
	"pgregory.net/rapid"
)

func TestRoundingIsUpSmallAndStable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rapid.SampledFrom([]Resource{CPU, Memory}).Draw(t, "resource")
		amount := rapid.Int64Range(1, 1<<42).Draw(t, "amount")
		rounded := r.RoundUp(amount)
		if rounded < amount || rounded > Scale(amount, 1.02)+r.RoundUp(1) || r.RoundUp(rounded) != rounded {
			t.Fatalf("%d rounds to %d, and that to %d", amount, rounded, r.RoundUp(rounded))
		}
		if back := r.Amount(resource.MustParse(r.Format(amount))); back != amount {
			t.Fatalf("%d is spelled %s, which reads as %d", amount, r.Format(amount), back)
		}
	})
}

func TestAmountStaysInRange(t *testing.T) {
	for text, want := range map[string]int64{"-1": 0, "0.5": 500, "100u": 1, "9E": Unbounded} {
		if got := CPU.Amount(resource.MustParse(text)); got != want {
			t.Errorf("%s is %d millicores, want %d", text, got, want)
		}
	}
}

func TestGainingALimitIsATightening(t *testing.T) {
	open := Size{Request: Amounts{2000, GiB}}
	limited := Size{Request: Amounts{2500, GiB}, Limit: Amounts{Memory: 2 * GiB}}
	if !limited.Below(open) {
		t.Error("a first limit doesn't count as a tightening")
	}
	want := []string{"cpu request 2 -> 2500m", "memory limit none -> 2Gi"}
	if diff := cmp.Diff(want, open.ChangesTo(limited)); diff != "" {
		t.Error(diff)
	}
}
