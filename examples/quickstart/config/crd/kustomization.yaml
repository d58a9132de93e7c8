resources:
  - bases/shop.example.com_widgets.yaml
