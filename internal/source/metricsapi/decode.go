package metricsapi

import (
	"cmp"
	"fmt"
	"iter"
	"time"

	"github.com/VictoriaMetrics/easyproto"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/snug-k8s/snug/internal/model/compute"
)

// The numbers of the fields that are read, from the .proto files of k8s.io/metrics and k8s.io/apimachinery.
const (
	listItems                                           = 2
	podMetadata, podTimestamp, podWindow, podContainers = 1, 2, 3, 4
	metadataName, metadataNamespace                     = 1, 3
	metricsName, metricsUsage                           = 1, 2
	entryKey, entryValue                                = 1, 2
	// wrapped is the seconds of a Time, the nanoseconds of a Duration, and the text of a Quantity.
	wrapped = 1
)

// addList reads a PodMetricsList in place. Its generated decoder takes three times as long, and leaves 3 KB of
// garbage for each pod in every interval: see BenchmarkDecode. A test holds the two to the same readings.
func (r *Readings) addList(list []byte) error {
	var d decoder
	for pod := range d.each(list, listItems) {
		metadata := d.message(pod, podMetadata)
		name := containerName{namespace: d.text(metadata, metadataNamespace), pod: d.text(metadata, metadataName)}
		at, window := d.number(d.message(pod, podTimestamp), wrapped), d.number(d.message(pod, podWindow), wrapped)
		for container := range d.each(pod, podContainers) {
			cpu, memory := d.usage(container)
			name.container = d.text(container, metricsName)
			r.add(name, reading{at, time.Duration(window), cpu.AsApproximateFloat64(), compute.Memory.Amount(memory)})
		}
	}
	if d.err != nil {
		return fmt.Errorf("the answer is not a PodMetricsList: %w", d.err)
	}
	return nil
}

// decoder keeps the first error. What it returns points into its input.
type decoder struct{ err error }

func (d *decoder) usage(container []byte) (cpu, memory resource.Quantity) {
	for entry := range d.each(container, metricsUsage) {
		amount, err := resource.ParseQuantity(d.text(d.message(entry, entryValue), wrapped))
		d.err = cmp.Or(d.err, err)
		switch d.text(entry, entryKey) {
		case compute.CPU.String():
			cpu = amount
		case compute.Memory.String():
			memory = amount
		}
	}
	return cpu, memory
}

// each yields the messages of a repeated field.
func (d *decoder) each(in []byte, field uint32) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var next easyproto.FieldContext
		for len(in) > 0 && d.err == nil {
			in, d.err = next.NextField(in)
			if message, ok := next.MessageData(); d.err == nil && ok && next.FieldNum == field && !yield(message) {
				return
			}
		}
	}
}

func (d *decoder) message(in []byte, field uint32) []byte {
	message, _, err := easyproto.GetMessageData(in, field)
	d.err = cmp.Or(d.err, err)
	return message
}

func (d *decoder) text(in []byte, field uint32) string {
	text, _, err := easyproto.GetString(in, field)
	d.err = cmp.Or(d.err, err)
	return text
}

func (d *decoder) number(in []byte, field uint32) int64 {
	number, _, err := easyproto.GetInt64(in, field)
	d.err = cmp.Or(d.err, err)
	return number
}
