package operator

import (
	"cmp"

	"golang.org/x/sync/errgroup"
)

// writers bounds the writes in flight, and leaves their rate to the API server's own fairness.
type writers struct {
	group  errgroup.Group
	inTurn bool
	err    error
}

func newWriters(parallel int) *writers {
	w := &writers{inTurn: parallel == 0}
	w.group.SetLimit(max(parallel, 1))
	return w
}

func (w *writers) start(write func() error) {
	if w.inTurn {
		w.err = cmp.Or(w.err, write())
	} else {
		w.group.Go(write)
	}
}

// wait returns the first error.
func (w *writers) wait() error { return cmp.Or(w.group.Wait(), w.err) }
