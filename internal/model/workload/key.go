package workload

// Key names what is sized and has a record of its own.
type Key struct {
	Ref
	// Part is empty for a whole workload. Otherwise it names some of its pods, such as an ordinal or a node group.
	Part string
}

// Whole is the Key of all of a workload's pods.
func (r Ref) Whole() Key { return Key{Ref: r} }
