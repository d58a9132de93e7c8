resources:
  - role.yaml
  - leader_election_role.yaml
  - service_account.yaml
