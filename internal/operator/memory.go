package operator

import (
	"crypto/sha256"
	"encoding/json"
	"hash/crc32"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/engine/record"
	"github.com/snug-k8s/snug/internal/kube"
	"github.com/snug-k8s/snug/internal/model/workload"
)

const (
	// saveEvery and leastSaveGap leave some slack within the 30 minutes of samples that a crash may lose.
	saveEvery    = 24 * time.Minute
	leastSaveGap = 4 * time.Minute
)

// memory is a workload's record, with what the leader knows of it beside.
type memory struct {
	*record.Record

	// version is the stored record's resourceVersion, and planned a digest of its plan.
	version string
	planned [sha256.Size]byte
	// unusable says why the stored record must be left alone.
	unusable error
	// unsaved changes wait until due. urgent ones are saved in this pass.
	unsaved, urgent bool
	due             time.Time
	// disposable marks a workload that is not worth a first record, and periodic one that may be between runs when it is gone.
	disposable, periodic bool
	// outdated marks a claimed workload whose stored recommendations, which snug explain reads, are not those in its status.
	outdated bool
	seen     time.Time

	seeded, checkpointsRead bool
	samples                 map[run]int
	lastJob                 types.UID
	// unseen is a running container that the last reading lacked.
	unseen string

	// died holds the last few pods that ended for lack of memory, which a step under way may be to blame for.
	died []*workload.Pod

	sent map[types.UID]sent
	// holds are those that were last announced.
	holds plan.Holds
	// ungenerated is the last fault in the workload's Goldilocks settings that was announced.
	ungenerated string
}

// nextSave gives each workload its own point in the period, which spreads the writes even after all were saved at once.
func nextSave(ref workload.Ref, now time.Time) time.Time {
	point := time.Duration(crc32.ChecksumIEEE([]byte(record.Name(ref)))) * time.Millisecond % saveEvery
	return now.Add(leastSaveGap - point).Truncate(saveEvery).Add(saveEvery + point)
}

// adopt goes on from a record that someone else wrote. Its decisions stand, and what only this memory has learnt is kept.
func (m *memory) adopt(stored *kube.Stored) {
	m.unusable = stored.Err
	if stored.Err != nil {
		return
	}
	own := m.Histories
	m.Record, m.version = stored.Record, stored.ResourceVersion
	m.planned = m.planDigest()
	for container, history := range own {
		m.History(container).Merge(history)
	}
}

func (m *memory) planDigest() [sha256.Size]byte {
	encoded, _ := json.Marshal(&m.Plan) // plain data always encodes
	return sha256.Sum256(encoded)
}

// mustSave is true while there is something that must not be lost: an OOM kill, seeded history, or a plan that matters to a pod.
func (m *memory) mustSave(planMatters bool) bool {
	return m.unusable != nil || m.urgent && m.storable() || planMatters && m.planDigest() != m.planned
}

func (m *memory) worthSaving() bool { return m.unsaved && m.storable() && m.unusable == nil }

func (m *memory) storable() bool { return !m.disposable || m.version != "" }
