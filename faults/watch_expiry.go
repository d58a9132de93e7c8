package faults

import "github.com/squall/squall/internal/levers"

var watchExpiry = kind{
	name: WatchExpiry, family: familyWatch, once: true,
	summary: "History is compacted and watches get 410, in the stream or when they reconnect.",
	takes:   selectsWatches + "times every down",
	check:   wholeObjects,
	arm: func(in *injection) {
		in.cutWatches(func(w levers.Watch) {
			if in.Down > 0 {
				in.firedAtCall(w.Call(), "cut for "+short(in.Down)+", while its history is compacted")
				w.Close()
				return
			}
			in.firedAtCall(w.Call(), "410, its history is compacted")
			w.Expire()
			in.world.Compact()
		}, in.world.Compact)
	},
	at: cutting,
}
