package kinds

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var webhooksPath = field.NewPath("webhooks")

func validateValidatingWebhooks(c *checker, configuration *admissionv1.ValidatingWebhookConfiguration) {
	var names []string
	for i := range configuration.Webhooks {
		c.webhook(webhooksPath.Index(i), &configuration.Webhooks[i], &names)
	}
}

func validateMutatingWebhooks(c *checker, configuration *admissionv1.MutatingWebhookConfiguration) {
	var names []string
	for i, h := range configuration.Webhooks {
		at := webhooksPath.Index(i)
		c.webhook(at, &admissionv1.ValidatingWebhook{
			Name: h.Name, ClientConfig: h.ClientConfig, Rules: h.Rules, FailurePolicy: h.FailurePolicy, MatchPolicy: h.MatchPolicy,
			NamespaceSelector: h.NamespaceSelector, ObjectSelector: h.ObjectSelector, SideEffects: h.SideEffects,
			TimeoutSeconds: h.TimeoutSeconds, AdmissionReviewVersions: h.AdmissionReviewVersions, MatchConditions: h.MatchConditions,
		}, &names)
		optionalOneOf(c, at.Child("reinvocationPolicy"), h.ReinvocationPolicy, admissionv1.IfNeededReinvocationPolicy, admissionv1.NeverReinvocationPolicy)
	}
}

func (c *checker) webhook(at *field.Path, hook *admissionv1.ValidatingWebhook, names *[]string) {
	c.add(validation.IsFullyQualifiedName(at.Child("name"), hook.Name)...)
	for i := range hook.Rules {
		c.webhookRule(at.Child("rules").Index(i), &hook.Rules[i])
	}
	optionalOneOf(c, at.Child("failurePolicy"), hook.FailurePolicy, admissionv1.Fail, admissionv1.Ignore)
	optionalOneOf(c, at.Child("matchPolicy"), hook.MatchPolicy, admissionv1.Equivalent, admissionv1.Exact)
	if hook.SideEffects == nil {
		c.required(at.Child("sideEffects"), "must specify one of None, NoneOnDryRun")
	}
	optionalOneOf(c, at.Child("sideEffects"), hook.SideEffects, admissionv1.SideEffectClassNone, admissionv1.SideEffectClassNoneOnDryRun)
	if seconds := valueOf(hook.TimeoutSeconds); seconds < 1 || seconds > 30 {
		c.invalid(at.Child("timeoutSeconds"), seconds, "the timeout value must be between 1 and 30 seconds")
	}
	c.selector(at.Child("namespaceSelector"), hook.NamespaceSelector)
	c.selector(at.Child("objectSelector"), hook.ObjectSelector)
	switch target := hook.ClientConfig; {
	case (target.URL == nil) == (target.Service == nil):
		c.required(at.Child("clientConfig"), "exactly one of url or service is required")
	case target.URL != nil:
		c.webhookURL(at.Child("clientConfig", "url"), *target.URL)
	default:
		c.webhookService(at.Child("clientConfig", "service"), target.Service)
	}
	c.matchConditions(at.Child("matchConditions"), hook.MatchConditions)
	c.reviewVersions(at.Child("admissionReviewVersions"), hook.AdmissionReviewVersions)
	if hook.Name != "" && seenBefore(names, hook.Name) {
		c.duplicate(at.Child("name"), hook.Name)
	}
}

// wildcardList checks a list that needs an item, and in which * stands alone.
func wildcardList[S ~string](c *checker, at *field.Path, items []S, noun string) {
	if len(items) == 0 {
		c.required(at, "")
	}
	if len(items) > 1 && slices.Contains(items, "*") {
		c.invalid(at, items, "if '*' is present, must not specify other "+noun)
	}
}

func (c *checker) webhookRule(at *field.Path, rule *admissionv1.RuleWithOperations) {
	wildcardList(c, at.Child("operations"), rule.Operations, "operations")
	for i, operation := range rule.Operations {
		oneOf(c, at.Child("operations").Index(i), operation, admissionv1.OperationAll, admissionv1.Connect, admissionv1.Create, admissionv1.Delete, admissionv1.Update)
	}
	wildcardList(c, at.Child("apiGroups"), rule.APIGroups, "API groups")
	wildcardList(c, at.Child("apiVersions"), rule.APIVersions, "API versions")
	for i, version := range rule.APIVersions {
		c.present(at.Child("apiVersions").Index(i), version)
	}
	c.webhookResources(at.Child("resources"), rule.Resources)
	optionalOneOf(c, at.Child("scope"), rule.Scope, admissionv1.AllScopes, admissionv1.ClusterScope, admissionv1.NamespacedScope)
}

func (c *checker) webhookResources(list *field.Path, resources []string) {
	if len(resources) == 0 {
		c.required(list, "")
	}
	// The real server compares * with the last plain resource only.
	lastPlain := "*"
	for i, name := range resources {
		if !c.present(list.Index(i), name) {
			continue
		}
		resource, subresource, nested := strings.Cut(name, "/")
		if !nested {
			lastPlain = name
			continue
		}
		for _, pattern := range []string{resource + "/*", "*/" + subresource} {
			if slices.Contains(resources[:i], pattern) {
				c.invalid(list.Index(i), name, fmt.Sprintf("if '%s' is present, must not specify %s", pattern, name))
			}
		}
	}
	if len(resources) > 1 && slices.Contains(resources, "*/*") {
		c.invalid(list, resources, "if '*/*' is present, must not specify other resources")
	}
	if lastPlain != "*" && slices.Contains(resources, "*") {
		c.invalid(list, resources, "if '*' is present, must not specify other resources without subresources")
	}
}

func (c *checker) webhookURL(at *field.Path, text string) {
	const form = "; desired format: https://host[/path]"
	u, err := url.Parse(text)
	if err != nil {
		c.required(at, "url must be a valid URL: "+err.Error()+form)
		return
	}
	if u.Scheme != "https" {
		c.invalid(at, u.Scheme, "'https' is the only allowed URL scheme"+form)
	}
	if u.Host == "" {
		c.invalid(at, u.Host, "host must be specified"+form)
	}
	if u.User != nil {
		c.invalid(at, u.User.String(), "user information is not permitted in the URL")
	}
	if u.Fragment != "" {
		c.invalid(at, u.Fragment, "fragments are not permitted in the URL")
	}
	if u.RawQuery != "" {
		c.invalid(at, u.RawQuery, "query parameters are not permitted in the URL")
	}
}

func (c *checker) webhookService(at *field.Path, service *admissionv1.ServiceReference) {
	// The real server has these two the wrong way round.
	if service.Namespace == "" {
		c.required(at.Child("name"), "")
	}
	if service.Name == "" {
		c.required(at.Child("namespace"), "")
	}
	if details := validation.IsValidPortNum(int(valueOf(service.Port))); len(details) > 0 {
		c.invalid(at.Child("port"), valueOf(service.Port), "port is not valid: "+strings.Join(details, ", "))
	}
	path := valueOf(service.Path)
	if path == "" || path == "/" {
		return
	}
	if path[0] != '/' {
		c.invalid(at.Child("path"), path, "must start with a '/'")
	}
	for i, segment := range strings.Split(strings.TrimSuffix(path[1:], "/"), "/") {
		if segment == "" {
			c.invalid(at.Child("path"), path, fmt.Sprintf("segment[%d] may not be empty", i))
			continue
		}
		for _, detail := range isDNSSubdomain(segment) {
			c.invalid(at.Child("path"), path, fmt.Sprintf("segment[%d]: %s", i, detail))
		}
	}
}

// matchConditions does not compile the expressions.
func (c *checker) matchConditions(list *field.Path, conditions []admissionv1.MatchCondition) {
	c.atMostMany(list, len(conditions), 64)
	var names []string
	for i, condition := range conditions {
		at := list.Index(i)
		c.present(at.Child("expression"), strings.TrimSpace(condition.Expression))
		if c.requiredFormat(at.Child("name"), condition.Name, isQualifiedName); condition.Name != "" && seenBefore(&names, condition.Name) {
			c.duplicate(at.Child("name"), condition.Name)
		}
	}
}

func (c *checker) reviewVersions(list *field.Path, versions []string) {
	if len(versions) == 0 {
		c.required(list, "must specify one of v1, v1beta1")
		return
	}
	for i, version := range versions {
		if slices.Contains(versions[:i], version) {
			c.invalid(list.Index(i), version, "duplicate version")
		} else {
			c.format(list.Index(i), version, validation.IsDNS1035Label)
		}
	}
	if !slices.Contains(versions, "v1") && !slices.Contains(versions, "v1beta1") {
		c.invalid(list, versions, "must include at least one of v1, v1beta1")
	}
}
