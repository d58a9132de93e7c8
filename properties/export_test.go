package properties

var IsKnown = isKnown
