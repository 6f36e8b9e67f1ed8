_base_ = "transmf_crackls315.py"
on_d1 = dict(in_index=4, in_channels=64, channels=64, dropout_ratio=0.0)
model = dict(decode_head=dict(type="FCNHead", num_convs=0, concat_input=False, **on_d1))
