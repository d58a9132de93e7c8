package faults

import "github.com/squall/squall/internal/levers"

var watchClose = kind{
	name: WatchClose, family: familyWatch, once: true,
	summary: "Watches end cleanly, and can be resumed where they stopped.",
	takes:   selectsWatches + "times every down",
	check:   wholeObjects,
	arm: func(in *injection) {
		in.cutWatches(func(w levers.Watch) {
			in.firedAtCall(w.Call(), "closed")
			w.Close()
		}, func() {})
	},
	at: lastly(cutting),
}
