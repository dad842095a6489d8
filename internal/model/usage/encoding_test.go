package usage

import (
	"encoding/binary"
	"hash/crc32"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"pgregory.net/rapid"
)

func sealed(sections []byte) []byte {
	return binary.LittleEndian.AppendUint32(sections, crc32.ChecksumIEEE(sections))
}

func unsealed(h *History) []byte {
	data := h.Encode()
	return data[:len(data)-crc32.Size]
}

func TestEncodingLosesNothingAndPassesOverNewSections(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var h History
		for _, r := range drawRounds(t) {
			r.Samples = append(r.Samples, Sample{Pod: "leader", Cores: 100}, Sample{Pod: "follower", Cores: 1})
			h.Add(r)
			if rapid.Bool().Draw(t, "killed") {
				h.AddKill(Kill{Time: r.Time, Limit: rapid.Int64Range(0, 4).Draw(t, "limit") << 30, Pod: "leader"})
			}
		}
		later := protowire.AppendBytes(protowire.AppendTag(unsealed(&h), 99, protowire.BytesType), []byte("from a later release"))
		for _, data := range [][]byte{h.Encode(), sealed(later)} {
			if got, err := Decode(data); err != nil || *got != h {
				t.Fatalf("the history differs, or: %v", err)
			}
		}
	})
}

// An older release reads only the first five sections, and must find the same hours there.
func TestAHotHourLeavesTheFirstSectionsAsTheyWere(t *testing.T) {
	var h History
	for n := range 60 {
		h.Add(Round{Time: minute(n), Span: time.Minute, Samples: []Sample{{Pod: "leader", Cores: 2}, {Pod: "follower", Cores: 0.2}}})
	}
	all, known := unsealed(&h), 0
	for range hoursSection {
		_, _, length := protowire.ConsumeField(all[known:])
		known += length
	}
	older, err := Decode(sealed(all[:known]))
	if err != nil {
		t.Fatal(err)
	}
	got, want := hoursOf(older)[0], hoursOf(&h)[0]
	wasHot := want.Hot
	want.Hot = false
	if !wasHot || got != want {
		t.Errorf("got %+v, want %+v, hot %t", got, want, wasHot)
	}
}

func FuzzDecode(f *testing.F) {
	var h History
	h.Add(round(1, 1, 1<<30))
	f.Add(unsealed(&h))
	f.Fuzz(func(t *testing.T, sections []byte) {
		decoded, err := Decode(sealed(sections))
		if err != nil {
			return
		}
		decoded.Add(Round{Time: decoded.Last().Add(time.Second), Span: time.Second, Samples: []Sample{{Cores: 1}}})
		if _, err := Decode(decoded.Encode()); err != nil {
			t.Fatalf("a history that opened can't be stored again: %v", err)
		}
	})
}

func TestBackfillFillsOnlyEmptyHours(t *testing.T) {
	var h History
	h.Add(round(5*60+10, 2, 1<<30))
	summary := Summary{From: minute(30), To: minute(8*60 + 30), MedianCores: 0.1, P90Cores: 0.2, PeakBytes: 1 << 20}
	h.Backfill(summary)
	once := h
	h.Backfill(summary)
	if want := 6*time.Hour + time.Minute; h != once || h.Covered() != want || !near(h.Peaks().CPUPeak.Cores(), 2, 0.02) {
		t.Errorf("covered %v, want %v", h.Covered(), want)
	}
}
