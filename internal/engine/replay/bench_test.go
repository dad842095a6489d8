package replay

import (
	"testing"
	"time"

	snugv1 "github.com/snug-k8s/snug/api/v1"
)

func BenchmarkFollow(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		Run(noisyDays(time.Minute, 5), Snug(snugv1.StrategyFollow, Options{MinHistory: day}), 0)
	}
}
