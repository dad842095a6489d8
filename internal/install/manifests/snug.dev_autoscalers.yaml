---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: autoscalers.snug.dev
spec:
  group: snug.dev
  names:
    kind: Autoscaler
    listKind: AutoscalerList
    plural: autoscalers
    singular: autoscaler
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.vertical.mode
      name: Mode
      type: string
    - jsonPath: .status.cpu
      name: CPU
      type: string
    - jsonPath: .status.memory
      name: Memory
      type: string
    - jsonPath: .status.replicas
      name: Replicas
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Applied")].reason
      name: State
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: Autoscaler keeps a workload the right size.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: AutoscalerSpec says what to size, and within which bounds.
            properties:
              targetRef:
                description: |-
                  TargetRef names any owner of the pods, in the Autoscaler's namespace. Where it covers several
                  workloads, such as shards, each is sized on its own.
                properties:
                  apiVersion:
                    description: APIVersion is the object's group and version. Only
                      the group is compared.
                    maxLength: 317
                    type: string
                    x-kubernetes-validations:
                    - message: must be a group and version, such as apps/v1
                      rule: self.matches('^([a-z0-9.-]+/)?v[a-z0-9]+$')
                  kind:
                    maxLength: 63
                    minLength: 1
                    type: string
                  name:
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - apiVersion
                - kind
                - name
                type: object
              vertical:
                default: {}
                description: Vertical sets how CPU and memory are sized.
                properties:
                  containers:
                    description: Containers holds bounds by container name. An entry
                      takes what it leaves out from the one named "*".
                    items:
                      description: ContainerPolicy bounds a container or a native
                        sidecar.
                      properties:
                        cpu:
                          description: ResourcePolicy bounds CPU or memory.
                          properties:
                            ignore:
                              description: Ignore leaves the request and the limit
                                as the template has them.
                              type: boolean
                            limit:
                              description: |-
                                Limit is Auto (the default: a limit equal to its request stays equal, and any other only rises
                                when it must), Keep, Proportional or EqualToRequest.
                              enum:
                              - Auto
                              - Keep
                              - Proportional
                              - EqualToRequest
                              type: string
                            max:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Max is the highest request, and the highest
                                that snug raises a limit to under Auto.
                              maxLength: 24
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: must be an amount above zero, such as 250m,
                                  2 or 512Mi
                                rule: string(self).matches('^[0-9]*[.]?[0-9]+(m|k|[MGT]|[KMGT]i)?$')
                                  && string(self).matches('[1-9]')
                            min:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Min is the lowest request.
                              maxLength: 24
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: must be an amount such as 250m, 2 or 512Mi
                                rule: string(self).matches('^[0-9]*[.]?[0-9]+(m|k|[MGT]|[KMGT]i)?$')
                          type: object
                          x-kubernetes-validations:
                          - message: min must not be above max
                            rule: '!has(self.min) || !has(self.max) || !isQuantity(string(self.min))
                              || !isQuantity(string(self.max)) || !quantity(string(self.min)).isGreaterThan(quantity(string(self.max)))'
                        memory:
                          description: ResourcePolicy bounds CPU or memory.
                          properties:
                            ignore:
                              description: Ignore leaves the request and the limit
                                as the template has them.
                              type: boolean
                            limit:
                              description: |-
                                Limit is Auto (the default: a limit equal to its request stays equal, and any other only rises
                                when it must), Keep, Proportional or EqualToRequest.
                              enum:
                              - Auto
                              - Keep
                              - Proportional
                              - EqualToRequest
                              type: string
                            max:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Max is the highest request, and the highest
                                that snug raises a limit to under Auto.
                              maxLength: 24
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: must be an amount above zero, such as 250m,
                                  2 or 512Mi
                                rule: string(self).matches('^[0-9]*[.]?[0-9]+(m|k|[MGT]|[KMGT]i)?$')
                                  && string(self).matches('[1-9]')
                            min:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Min is the lowest request.
                              maxLength: 24
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: must be an amount such as 250m, 2 or 512Mi
                                rule: string(self).matches('^[0-9]*[.]?[0-9]+(m|k|[MGT]|[KMGT]i)?$')
                          type: object
                          x-kubernetes-validations:
                          - message: 'max is under 1Mi: give it a unit such as Mi
                              or Gi'
                            rule: '!has(self.max) || !isQuantity(string(self.max))
                              || !quantity(string(self.max)).isLessThan(quantity(''1Mi''))'
                          - message: min must not be above max
                            rule: '!has(self.min) || !has(self.max) || !isQuantity(string(self.min))
                              || !isQuantity(string(self.max)) || !quantity(string(self.min)).isGreaterThan(quantity(string(self.max)))'
                        name:
                          description: Name is a container's name, or "*" for all.
                          maxLength: 63
                          type: string
                          x-kubernetes-validations:
                          - message: must be a container's name, or * for all
                            rule: self.matches('^([*]|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$')
                        startupBoost:
                          description: StartupBoost gives a new pod more CPU until
                            it is ready.
                          properties:
                            durationSeconds:
                              description: DurationSeconds is how long the boost lasts
                                once the pod is ready.
                              format: int32
                              minimum: 0
                              type: integer
                            extra:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Extra is added to the CPU request.
                              maxLength: 24
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: must be an amount such as 500m or 2
                                rule: string(self).matches('^[0-9]*[.]?[0-9]+m?$')
                            factor:
                              description: Factor multiplies the CPU request.
                              format: int32
                              maximum: 100
                              minimum: 1
                              type: integer
                          type: object
                          x-kubernetes-validations:
                          - message: set either factor or extra
                            rule: has(self.factor) != has(self.extra)
                      required:
                      - name
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  maxUnavailable:
                    anyOf:
                    - type: integer
                    - type: string
                    default: 25%
                    description: |-
                      MaxUnavailable is how many pods may be unready or mid-shrink before snug waits.
                      A percentage rounds down, to no less than one pod.
                    maxLength: 8
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a number of pods from 1, or a percentage from
                        1% to 100%
                      rule: 'type(self) == int ? self >= 1 && self <= 1000000 : self.matches(''^([1-9][0-9]?|100)%$'')'
                  mode:
                    default: Recommend
                    description: |-
                      Mode is Recommend (status only), Initial (new pods only), InPlace (resize, never evict),
                      InPlaceOrRecreate (evict where a resize can't do it) or Recreate (evict).
                    enum:
                    - Recommend
                    - Initial
                    - InPlace
                    - InPlaceOrRecreate
                    - Recreate
                    type: string
                  strategy:
                    default: Steady
                    description: Strategy is a way to turn usage into requests.
                    enum:
                    - Steady
                    type: string
                type: object
            required:
            - targetRef
            type: object
          status:
            description: AutoscalerStatus is what snug recommends, and why it has
              or hasn't acted.
            properties:
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              cpu:
                anyOf:
                - type: integer
                - type: string
                description: CPU is the recommended request of a whole pod, in the
                  largest workload.
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                x-kubernetes-int-or-string: true
              memory:
                anyOf:
                - type: integer
                - type: string
                description: Memory is the recommended request of a whole pod, in
                  the largest workload.
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                x-kubernetes-int-or-string: true
              observedGeneration:
                format: int64
                type: integer
              replicas:
                description: Replicas counts the live pods of all workloads.
                format: int32
                type: integer
              workloads:
                description: Workloads lists what the target covers.
                items:
                  description: WorkloadStatus is the sizing of one workload.
                  properties:
                    apiVersion:
                      type: string
                    containers:
                      items:
                        description: ContainerStatus is the recommendation for one
                          container.
                        properties:
                          confidence:
                            description: Confidence is High, or Low with the cause
                              in Doubt. A recommendation in doubt only raises.
                            type: string
                          cpu:
                            description: ResourceStatus is the recommendation for
                              CPU or memory, with every bound applied.
                            properties:
                              current:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Current is the highest request in force
                                  in a pod.
                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                x-kubernetes-int-or-string: true
                              limit:
                                anyOf:
                                - type: integer
                                - type: string
                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                x-kubernetes-int-or-string: true
                              reason:
                                description: Reason says how the request came about.
                                type: string
                              request:
                                anyOf:
                                - type: integer
                                - type: string
                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                x-kubernetes-int-or-string: true
                            required:
                            - reason
                            - request
                            type: object
                          doubt:
                            type: string
                          memory:
                            description: ResourceStatus is the recommendation for
                              CPU or memory, with every bound applied.
                            properties:
                              current:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Current is the highest request in force
                                  in a pod.
                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                x-kubernetes-int-or-string: true
                              limit:
                                anyOf:
                                - type: integer
                                - type: string
                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                x-kubernetes-int-or-string: true
                              reason:
                                description: Reason says how the request came about.
                                type: string
                              request:
                                anyOf:
                                - type: integer
                                - type: string
                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                x-kubernetes-int-or-string: true
                            required:
                            - reason
                            - request
                            type: object
                          name:
                            type: string
                          sourceField:
                            description: SourceField is where the source keeps this
                              container's resources, if snug knows.
                            type: string
                        required:
                        - confidence
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    holds:
                      description: Holds say why something was not changed.
                      items:
                        description: Hold says why something was not changed.
                        properties:
                          message:
                            type: string
                          reason:
                            type: string
                        required:
                        - message
                        - reason
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    kind:
                      type: string
                    name:
                      type: string
                    replicas:
                      format: int32
                      type: integer
                    scaleTarget:
                      description: ScaleTarget is what an HPA would name, if the workload
                        can be scaled.
                      properties:
                        apiVersion:
                          type: string
                        kind:
                          type: string
                        name:
                          type: string
                      required:
                      - apiVersion
                      - kind
                      - name
                      type: object
                    source:
                      description: Source is the object that a person edits, as Kind/name,
                        or "unknown" with the cause.
                      type: string
                  required:
                  - apiVersion
                  - kind
                  - name
                  - replicas
                  - source
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
