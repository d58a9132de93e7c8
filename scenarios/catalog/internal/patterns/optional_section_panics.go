package patterns

import "cmp"

var optionalSectionPanics = pattern{
	name:    "optional-section-panics",
	summary: "A default is filled in through an optional section that every sample has.",
	samples: websites,
	faulty:  websiteOperator(func(r *websiteReconciler) { r.logLevel = levelOfSection }),
	correct: websiteOperator(func(r *websiteReconciler) { r.logLevel = levelOrDefault }),
}

const defaultLogLevel = "info"

func levelOfSection(site WebsiteSpec) string { return cmp.Or(site.Logging.Level, defaultLogLevel) }

func levelOrDefault(site WebsiteSpec) string {
	if site.Logging == nil {
		return defaultLogLevel
	}
	return levelOfSection(site)
}
