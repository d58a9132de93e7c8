package conformance

import "testing"

func TestServices(t *testing.T) { serviceSuite.run(t) }

const onePort = `ports: [{port: 80}]`

var serviceSuite = register(suite{name: "services", cases: []testCase{
	{name: "service-defaults", play: func(s *session) {
		s.each("services", onePort, `sessionAffinity: ClientIP, ipFamilyPolicy: PreferDualStack, externalIPs: [192.0.2.1], ports: [{port: 80, targetPort: http}]`)
	}},
	{name: "headless-services", play: func(s *session) {
		s.each("services", `clusterIP: None`, `clusterIP: None, selector: {k: v}`, `clusterIP: None, type: NodePort, `+onePort)
	}},
	{name: "external-name", play: func(s *session) {
		s.each("services", `type: ExternalName, externalName: a.test.`, `type: ExternalName`, `type: ExternalName, externalName: a.test, clusterIP: 10.96.0.40`)
	}},
	{name: "node-ports", play: func(s *session) {
		s.each("services", `type: NodePort, ports: [{name: a, port: 53}, {name: b, port: 53, protocol: UDP}, {name: c, port: 80}]`)
	}},
	{name: "load-balancers", play: func(s *session) {
		s.post("services", withSpec("a", `type: LoadBalancer, externalTrafficPolicy: Local, `+onePort))
		s.merge("services/a/status", `status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}`)
		s.merge("services/a", `spec: {type: ClusterIP}`)
		s.each("services", `type: LoadBalancer, allocateLoadBalancerNodePorts: false, `+onePort)
	}},
	{name: "chosen-cluster-ip", play: func(s *session) {
		chosen := `clusterIP: 10.96.0.41, ` + onePort
		s.post("services?dryRun=All", withSpec("a", chosen)).pick("spec")
		s.post("services", withSpec("a", chosen))
		s.each("services", chosen, `clusterIP: 192.0.2.1, `+onePort, `clusterIP: nonsense, `+onePort, `clusterIPs: [10.96.0.42], `+onePort)
		s.delete("services/a")
		s.each("services", chosen)
	}},
	{name: "chosen-node-port", play: func(s *session) {
		chosen := `type: NodePort, ports: [{port: 80, nodePort: 30001}]`
		s.post("services", withSpec("a", chosen)).pick("spec")
		s.each("services", chosen, `type: NodePort, ports: [{port: 80, nodePort: 80}]`, `ports: [{port: 80, nodePort: 30002}]`)
		s.merge("services/a", `spec: {ports: [{port: 80, nodePort: 30003}]}`).pick("spec")
		s.each("services", chosen)[0].pick("spec")
	}},
	{name: "service-created-twice", play: func(s *session) {
		s.given("services", withSpec("a", onePort))
		s.post("services", withSpec("a", onePort))
	}},
	{name: "service-with-a-node-port-created-twice", play: func(s *session) {
		body := withSpec("a", `type: NodePort, ports: [{port: 80, nodePort: 30004}]`)
		s.given("services", body)
		s.post("services", body)
	}},
	{name: "service-update-keeps-allocations", play: func(s *session) {
		s.post("services", withSpec("a", `type: NodePort, `+onePort))
		s.put("services/a", withSpec("a", `type: NodePort, `+onePort))
		s.merge("services/a", `spec: {clusterIP: "", ports: [{port: 81}]}`)
	}},
	{name: "cluster-ip-is-immutable", movesOwners: true, play: func(s *session) {
		s.given("services", withSpec("a", onePort))
		s.merge("services/a", `spec: {clusterIP: 10.96.0.43}`)
		s.merge("services/a", `spec: {clusterIP: None}`)
		s.given("services", withSpec("b", `clusterIP: None, selector: {k: v}, `+onePort))
		s.put("services/b", withSpec("b", `selector: {k: v}, `+onePort))
	}},
	{name: "service-changes-type", play: func(s *session) {
		s.given("services", withSpec("a", onePort))
		for _, change := range []string{`type: NodePort`, `type: ClusterIP`, `type: ExternalName, externalName: a.test`, `type: ClusterIP, externalName: null`} {
			s.merge("services/a", `spec: {`+change+`}`).pick("spec")
		}
	}},
	{name: "node-ports-added-later-are-not-shared", play: func(s *session) {
		s.given("services", withSpec("a", `ports: [{name: a, port: 53}, {name: b, port: 53, protocol: UDP}]`))
		s.merge("services/a", `spec: {type: NodePort}`).pick("spec.ports")
	}},
	{name: "headless-service-gains-a-selector", play: func(s *session) {
		s.given("services", withSpec("a", `clusterIP: None`))
		s.merge("services/a", `spec: {selector: {k: v}}`)
		s.merge("services/a", `spec: {selector: {k: v}, ipFamilyPolicy: SingleStack}`)
	}},
	{name: "status-of-a-deleted-service", play: func(s *session) {
		a := s.given("services", withSpec("a", onePort))
		s.succeed(request{method: "DELETE", path: "services/a"})
		s.put("services/a/status", a.with(`{}`))
	}},
	{name: "service-rules", play: func(s *session) {
		s.each("services", ``, `ports: [{port: 1}, {name: A, port: 0}]`, `ports: [{name: a, port: 1}, {name: a, port: 1}]`,
			`ports: [{port: 1, protocol: tcp, targetPort: "80"}]`, `type: Odd, sessionAffinity: Odd, selector: {k: "a b"}, `+onePort,
			`externalTrafficPolicy: Local, allocateLoadBalancerNodePorts: true, `+onePort)
	}},
	{name: "address-families", play: func(s *session) {
		s.each("services", `ipFamilies: [IPv6], `+onePort, `ipFamilyPolicy: RequireDualStack, `+onePort)
	}},
	{name: "network-policies", play: func(s *session) {
		s.each("networkpolicies", ``, `egress: [{ports: [{port: 53}]}]`, `ingress: [{from: [{}, {podSelector: {}, ipBlock: {cidr: x}}]}]`,
			`policyTypes: [Sideways], ingress: [{ports: [{port: 9, endPort: 8}, {protocol: ICMP}]}]`)
	}},
	{name: "ingresses", play: func(s *session) {
		const backend = `backend: {service: {name: s, port: {number: 80}}}`
		s.each("ingresses", `rules: [{host: "*.a.test", http: {paths: [{path: /, pathType: Prefix, `+backend+`}]}}]`, ``,
			`rules: [{host: A, http: {paths: [{path: /, `+backend+`}, {path: x, pathType: Exact, `+backend+`}]}}]`)
	}},
}})
