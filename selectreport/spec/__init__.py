from selectreport.spec.model import Spec
